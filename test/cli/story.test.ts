import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { completedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { describeOnStores, newInbox, newPlace, post } from "../support/stores.ts";
import { answering, at, failure, json, output } from "./command.ts";

async function findAndReplay(place, options = undefined) {
  let isMended = false;
  const inbox = newInbox(place, {
    retry: { maxAttempts: 2, backoffMs: () => 0 },
    onCompleted({ task }) {
      if (task.id === "lost" && !isMended) throw new RangeError("The reports table is full");
    },
  });
  await inbox.track([{ taskId: "lost", context: { customer: "Initech" } }]);
  await post(inbox, completedDelivery({ task: { id: "lost" }, response: { text: "Try the Zephyr kettle." } }));
  await post(inbox, completedDelivery({ task: { id: "fine" } }));
  await expect.poll(async () => (await inbox.get("lost")).state).toBe("dead");

  const found = await output([...at(place), "list", "--search", "zEPHYR"], options);
  expect(found).toMatch(/^lost +dead +COMPLETED .* The reports table is full$/m);
  expect(found).not.toContain("fine");
  expect(await output(["show", "lost", ...at(place)], options)).toMatch(
    /Attempt 1 failed.*Attempt 2 failed.*RangeError: The reports table is full.*Initech.*Zephyr kettle/s,
  );

  isMended = true;
  expect(await output(["replay", "lost", ...at(place)], options)).toContain("1 delivery replayed");
  await expect.poll(async () => (await inbox.get("lost")).state).toBe("done");
  expect(await output(["show", "lost", ...at(place)], options)).toMatch(/^State +done$/m);
  expect(await json(["stats", ...at(place)], options)).toEqual(await inbox.stats());
}

describeOnStores(
  "the command",
  (newPlace) => {
    test("finds a dead delivery by a word, says why it died, and replays it", () => findAndReplay(newPlace()));
  },
  ["Postgres"],
);

/** Unpacks the tarball beside better-sqlite3 alone. It packs a copy, since `prepare` would rebuild under other tests. */
function unpackInto(folder) {
  const { scripts, ...manifest } = JSON.parse(readFileSync("package.json", "utf8"));
  const source = join(folder, "source");
  cpSync("dist", join(source, "dist"), { recursive: true });
  writeFileSync(join(source, "package.json"), JSON.stringify(manifest));
  const tarball = execFileSync("npm", ["pack", "--silent"], { cwd: source, encoding: "utf8" }).trim();

  const installed = join(folder, "node_modules", manifest.name);
  mkdirSync(installed, { recursive: true });
  execFileSync("tar", ["-xzf", join(source, tarball), "-C", installed, "--strip-components=1"]);
  symlinkSync(realpathSync("node_modules/better-sqlite3"), join(folder, "node_modules/better-sqlite3"));
  return { program: [join(installed, manifest.bin["querying-webhooks"])], version: manifest.version };
}

test("the packed bin does the same on SQLite with no pg installed, and names pg when Postgres needs it", async () => {
  const place = newPlace();
  const { program, version } = unpackInto(place.folder);

  await findAndReplay(place, { program, env: { NODE_ENV: "production" } });
  expect(await output(["--version"], { program })).toBe(`${version}\n`);
  const postgresUrl = (await answering(404)).replace("http", "postgres");
  expect(await failure(["stats", "--database", postgresUrl], { program })).toContain("npm install pg");
});
