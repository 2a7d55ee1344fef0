import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

const BIN = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** C0 but for the line feed, DEL, C1, and the characters that reorder text. */
export const CONTROL = /[^\P{Cc}\n]|\p{Bidi_Control}/u;

/** The arguments that name a place's database. */
export function at(place) {
  return place.kind === "sqlite"
    ? ["--database", place.path]
    : ["--database", place.connectionString, "--schema", place.schema];
}

/** Starts the built command, with none of this process's settings. `stdout` and `stderr` grow as it runs. */
export function start(args, { env, cwd, program = [process.execPath, BIN] } = {}) {
  const [file, ...first] = program;
  const child = spawn(file, [...first, ...args], { cwd, env: { PATH: process.env.PATH, ...env } });
  const started = { child, stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      started[name] += text;
    });
  }
  started.ended = once(child, "close").then(([code]) => ({ code, stdout: started.stdout, stderr: started.stderr }));
  onTestFinished(() => void child.kill("SIGKILL"));
  return started;
}

/** The same, on a pseudo-terminal. Everything that it prints is in `stdout`. */
export function startOnTerminal(args, env = {}) {
  const line = [process.execPath, BIN, ...args].map((word) => `'${word}'`).join(" ");
  return start([line, "/dev/null"], { program: ["script", "-qec"], env: { TERM: "xterm-256color", ...env } });
}

export function run(args, { input, ...options } = {}) {
  const { child, ended } = start(args, options);
  child.stdin.end(input);
  return ended;
}

/** The output of a command that must succeed. */
export async function output(args, options = undefined) {
  const { code, stdout, stderr } = await run(args, options);
  if (code !== 0) throw new Error(`Exit code ${code}: ${stderr}`);
  return stdout;
}

export async function json(args, options = undefined) {
  return JSON.parse(await output([...args, "--json"], options));
}

/** The stderr of a command that must fail. */
export async function failure(args, options = undefined) {
  const { code, stdout, stderr } = await run(args, options);
  if (code !== 1) throw new Error(`Exit code ${code}: ${stdout}`);
  return stderr;
}

export function parseLines(text) {
  return text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

/** Serves on loopback until the test ends, and gives the URL. */
export async function serve(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A server that gives every request this status, with its path for a body. */
export function answering(status, headers = {}) {
  return serve((request, response) =>
    request.resume().on("end", () => response.writeHead(status, headers).end(request.url)),
  );
}
