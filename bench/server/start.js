import { fork } from "node:child_process";
import { on, once } from "node:events";
import { join } from "node:path";
import { flags } from "../flags.js";
import { BENCH_FOLDER } from "../support/programs.js";
import { defer } from "../support/scope.js";

const CLOSE_TIMEOUT_MS = 20_000;

/**
 * Runs a contender behind a framework, in a process of its own, until `stop()` or the end of the scope.
 * `call` runs one of the commands of `main.js` there. `settings` go to the contender.
 */
export async function startServer({ name, contender = "inbox", framework = "express", env, ...settings }) {
  const child = fork(join(import.meta.dirname, "main.js"), [JSON.stringify({ contender, framework, ...settings })], {
    execArgv: nodeFlags(name),
    env: { ...process.env, NODE_ENV: "production", ...env },
    stdio: ["ignore", 2, 2, "ipc"],
  });
  const exited = once(child, "exit");
  const crashed = exited.then(([code, signal]) => Promise.reject(new Error(`${name} exited with ${signal ?? code}.`)));
  const stop = async () => {
    if (child.connected) child.disconnect();
    const timer = setTimeout(() => child.kill("SIGKILL"), CLOSE_TIMEOUT_MS);
    await exited;
    clearTimeout(timer);
  };
  defer(stop);

  const replyTo = async (id) => {
    for await (const [reply] of on(child, "message")) {
      if (reply.id !== id) continue;
      if (reply.error) throw new Error(`${name}: ${reply.error}`);
      return reply.result;
    }
  };
  let lastId = 0;
  const call = (command, ...args) => {
    child.send({ id: ++lastId, command, args });
    return Promise.race([replyTo(lastId), crashed]);
  };
  return { name, url: await Promise.race([replyTo(0), crashed]), pid: child.pid, call, stop, crashed };
}

function nodeFlags(name) {
  if (!flags.node.includes("--cpu-prof")) return flags.node;
  const folder = join(BENCH_FOLDER, "profiles", name.replaceAll(/\W+/g, "-"));
  return [`--cpu-prof-dir=${folder}`, `--require=${join(import.meta.dirname, "profile-threads.cjs")}`, ...flags.node];
}
