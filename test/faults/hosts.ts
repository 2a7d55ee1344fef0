import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const PROGRAM = fileURLToPath(new URL("host.js", import.meta.url));

/** Makes the table that a host's callback writes to. It has no unique key, so a repeated write would show. */
export async function createResults(place) {
  const table = place.table("results");
  await place.query(`CREATE TABLE ${table} (task_id TEXT, note INTEGER)`);
  return table;
}

/** Starts host.js on a place. `wrapper` is a command to run it under. */
export function spawnHost(place, options, wrapper = []) {
  const [command, ...args] = [...wrapper, process.execPath, PROGRAM, JSON.stringify(options)];
  const child = spawn(command, args, { env: { ...process.env, ...place.env } });
  const stderr = text(child.stderr);
  const ended = once(child, "close").then(async ([code, signal]) => ({ code, signal, stderr: await stderr }));
  const events = [];
  // A command can cross with the host's death.
  child.stdin.on("error", () => {});

  const host = {
    pid: child.pid,
    /** Undefined until it listens. */
    origin: undefined,
    ended,
    listening: new Promise((resolve) => {
      createInterface(child.stdout).on("line", (line) => {
        const event = JSON.parse(line);
        events.push(event);
        if (event.event !== "listening") return;
        host.origin = `http://127.0.0.1:${event.port}`;
        resolve();
      });
      ended.then(resolve);
    }),
    told: (kind) => events.filter(({ event }) => event === kind),
    command: (name) => child.stdin.write(`${name}\n`),
    signal: (name) => child.kill(name),
    async post(payload) {
      const response = await fetch(`${host.origin}/${options.secret}`, {
        method: "POST",
        body: JSON.stringify(payload),
      });
      await response.arrayBuffer();
      return response;
    },
    kill() {
      child.kill("SIGKILL");
      child.stdin.destroy();
      return ended;
    },
  };
  return host;
}
