import { execFile, execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";
import { findProgram } from "./programs.ts";

export const PASSWORD = "pg-s3cret-for-tests";

/** Below the range that the system hands out, so that nothing takes it while its server is down. */
export async function freePort() {
  const port = randomInt(20_000, 32_000);
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch {
    return freePort();
  }
  await once(server.close(), "close");
  return port;
}

/** Neither Postgres nor PgBouncer runs as root. */
function serverUser() {
  if (process.getuid?.() !== 0) return {};
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

function serverFolder(name) {
  const folder = mkdtempSync(join(tmpdir(), `qwh-${name}-`));
  const user = serverUser();
  if (user.uid) chownSync(folder, user.uid, user.gid);
  return { folder, options: { ...user, cwd: folder } };
}

async function untilItAnswers(url) {
  for (let tries = 0; ; tries++) {
    const client = new pg.Client(url);
    try {
      await client.connect();
      return await client.end();
    } catch (error) {
      if (tries > 300) throw error;
      await setTimeout(50);
    }
  }
}

/** A real server on loopback, in a folder of its own. `settings` are those of postgresql.conf. */
export async function startPostgres(settings = {}) {
  const { folder, options } = serverFolder("postgres");
  const run = (program, ...args) => promisify(execFile)(findProgram(program), args, options);
  const data = join(folder, "data");
  const port = await freePort();
  writeFileSync(join(folder, "password"), PASSWORD, { mode: 0o644 });
  await run(
    "initdb",
    "-D",
    data,
    "-U",
    "postgres",
    "-A",
    "md5",
    "--pwfile=password",
    "-E",
    "UTF8",
    "--no-locale",
    "--no-sync",
  );
  const all = {
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: folder,
    max_connections: 200,
    ...settings,
  };
  const flags = Object.entries(all).map(([name, value]) => `-c ${name}=${value}`);
  const start = () => run("pg_ctl", "start", "-w", "-D", data, "-l", join(folder, "log"), "-o", flags.join(" "));
  const crash = () => run("pg_ctl", "stop", "-w", "-D", data, "-m", "immediate");
  await start();
  return {
    port,
    url: `postgres://postgres:${PASSWORD}@127.0.0.1:${port}/postgres`,
    start,
    crash,
    async remove() {
      // A test may have left it crashed.
      await crash().catch(() => {});
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** PgBouncer in transaction mode. It wipes a connection after each transaction, so any reliance on its state shows. */
export async function startPgBouncer(postgres) {
  const { folder, options } = serverFolder("pgbouncer");
  const port = await freePort();
  writeFileSync(join(folder, "users"), `"postgres" "${PASSWORD}"\n`, { mode: 0o644 });
  const settings = `[databases]
* = host=127.0.0.1 port=${postgres.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = md5
auth_file = users
pool_mode = transaction
max_client_conn = 500
server_reset_query_always = 1
`;
  writeFileSync(join(folder, "pgbouncer.ini"), settings, { mode: 0o644 });
  const child = spawn(findProgram("pgbouncer"), ["pgbouncer.ini"], { ...options, stdio: "ignore" });
  const url = postgres.url.replace(`:${postgres.port}/`, `:${port}/`);
  await untilItAnswers(url);
  return {
    url,
    async remove() {
      child.kill("SIGKILL");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
