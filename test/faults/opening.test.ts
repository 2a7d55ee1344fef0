import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import Sqlite from "better-sqlite3";
import { describe } from "vitest";
import { post, recordingLogger } from "../support/stores.ts";
import { order, test } from "./rig.ts";
import { runNode, runScript } from "./scripts.ts";

async function fillAndClose(rig) {
  const inbox = rig.inbox();
  await Promise.all(Array.from({ length: 20 }, (_, index) => post(inbox, order(`task-${index}`))));
  await inbox.close();
}

const UNUSABLE = {
  "a file from a newer release": [
    /newer release.*Upgrade querying-webhooks/,
    async (rig) => {
      await fillAndClose(rig);
      await rig.place.query("UPDATE qwh_meta SET value = '999' WHERE name = 'schemaVersion'");
    },
  ],
  "a file with a damaged page": [
    /corrupt.*Restore a backup/,
    async (rig) => {
      await fillAndClose(rig);
      writeFileSync(rig.place.path, readFileSync(rig.place.path).fill(0xff, 3 * 16_384, 4 * 16_384));
    },
  ],
  "a file that was cut short": [
    /corrupt.*Restore a backup/,
    async (rig) => {
      await fillAndClose(rig);
      writeFileSync(rig.place.path, readFileSync(rig.place.path).subarray(0, 40_000));
    },
  ],
  "an emptied file beside its WAL": [
    /-wal file is not.*Restore a backup/,
    ({ place }) => {
      writeFileSync(place.path, "");
      writeFileSync(`${place.path}-wal`, "acknowledged deliveries");
    },
  ],
  "a file of one byte": [/not a database/, ({ place }) => writeFileSync(place.path, "x")],
  "a file that is not SQLite's": [
    /not a database.*Choose another path/,
    ({ place }) => writeFileSync(place.path, "a,b\n"),
  ],
  "a file that another program has marked as its own": [
    /another program.*Choose another path/,
    ({ place }) => place.query("PRAGMA application_id = 1234"),
  ],
  "a file with tables that only look like ours": [
    /another program.*Choose another path/,
    ({ place }) => place.query("CREATE TABLE qwh_deliveries (parcel TEXT)"),
  ],
};

test.concurrent("opens beside the app's tables, whatever their constraints need", async ({ rig, expect }) => {
  await fillAndClose(rig);
  const connection = new Sqlite(rig.place.path).function("is_email", { deterministic: true }, (_text) => 1);
  connection.exec("CREATE TABLE people (email TEXT CHECK (is_email(email))); INSERT INTO people VALUES ('a')").close();

  await expect(rig.inbox().ready()).resolves.toBeUndefined();
});

describe.concurrent("is refused untouched, with what to do", () => {
  for (const [title, [advice, prepare]] of Object.entries(UNUSABLE)) {
    test(title, async ({ rig, expect }) => {
      await prepare(rig);
      const { path, folder } = rig.place;
      const before = readFileSync(path);
      const files = readdirSync(folder);
      const logger = recordingLogger();
      const inbox = rig.inbox({ logger, onCompleted() {} });

      await expect(inbox.ready()).rejects.toThrow(advice);
      for (const id of ["one", "two", "three"]) expect((await post(inbox, order(id))).status).toBe(503);
      await inbox.close();

      expect(logger.lines).toMatchObject([{ level: "error", message: expect.stringContaining(path) }]);
      expect(readFileSync(path).equals(before)).toBe(true);
      expect(readdirSync(folder)).toEqual(files);
    });
  }
});

describe.concurrent("the database's folder", () => {
  test("is created if it is missing", async ({ rig, expect }) => {
    const database = join(rig.place.folder, "a", "b", "inbox.db");

    expect((await post(rig.inbox({ database }), order("one"))).status).toBe(200);

    expect(existsSync(database)).toBe(true);
  });

  test("that cannot be written is named, with the option and the cause", async ({ rig, expect }) => {
    chmodSync(rig.place.folder, 0o555);

    const { code, stderr } = await runScript(rig.place, "unprivileged");

    expect(code).toBe(1);
    for (const part of [rig.place.path, "database option", "EACCES"]) expect(stderr).toContain(part);
  });

  test("that has a file in its way gives 503 until that is moved, and never falls back", async ({ rig, expect }) => {
    const obstacle = join(rig.place.folder, "data");
    writeFileSync(obstacle, "");
    const inbox = rig.inbox({ database: join(obstacle, "inbox.db") });

    await expect(inbox.ready()).rejects.toThrow(/data.inbox\.db.*database option.*EEXIST.*folder that it can write/);
    expect((await post(inbox, order("one"))).status).toBe(503);

    rmSync(obstacle);
    expect((await post(inbox, order("one"))).status).toBe(200);
  });

  test("is not taken for the file", async ({ rig, expect }) => {
    mkdirSync(rig.place.path);

    await expect(rig.inbox().ready()).rejects.toThrow(/It must be a file/);
  });
});

test.concurrent("better-sqlite3 without its native module names the command to run", async ({ rig, expect }) => {
  const checkout = fileURLToPath(new URL("../..", import.meta.url));
  const app = join(rig.place.folder, "app");
  // The app has a better-sqlite3 of its own that was never built, and finds that one's dependencies one level up.
  const parts = ["package.json", "dist", "node_modules/better-sqlite3/package.json", "node_modules/better-sqlite3/lib"];
  for (const part of parts) cpSync(join(checkout, part), join(app, part), { recursive: true });
  symlinkSync(join(checkout, "node_modules"), join(rig.place.folder, "node_modules"));

  const source = 'import { createInbox } from "querying-webhooks"; await createInbox().ready();';
  const { code, stderr } = await runNode(["--input-type=module", "--eval", source], { cwd: app });

  expect([code, stderr]).toEqual([1, expect.stringMatching(/npm rebuild better-sqlite3.*pnpm approve-builds/)]);
});
