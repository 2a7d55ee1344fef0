import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { promisify } from "node:util";
import { transform } from "esbuild";
import { afterAll, expect } from "vitest";

export const ROOT = join(import.meta.dirname, "../..");

/** Resolves with a command's output. If it fails, the error holds that output too. */
export async function run(cwd, command, ...args) {
  try {
    return await promisify(execFile)(command, args, { cwd });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** Gives a maker of empty projects outside the checkout. They are removed after the last test of the file. */
export function projects() {
  const parent = mkdtempSync(join(tmpdir(), "qwh-install-"));
  afterAll(() => rmSync(parent, { recursive: true, force: true }));
  return () => {
    const project = mkdtempSync(join(parent, "app-"));
    writeFileSync(join(project, "package.json"), JSON.stringify({ private: true }));
    return project;
  };
}

/** Packs a copy that has no `prepare` script, which would rebuild dist/ under the other test files. */
export async function pack(folder) {
  const isWanted = (path) => !/(^|[\\/])(node_modules|\.git|\.next)$/.test(relative(ROOT, path));
  cpSync(ROOT, folder, { recursive: true, filter: isWanted });
  await run(folder, "npm", "pkg", "delete", "scripts.prepare");
  const [{ filename, files }] = JSON.parse((await run(folder, "npm", "pack", "--json")).stdout);
  return { path: join(folder, filename), files: files.map(({ path }) => path) };
}

/** Installs with no network: `name` in the project is the checkout's `source`. */
export function link(project, name, source = name) {
  const path = join(project, "node_modules", name);
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules", source), path, "junction");
}

/** Writes one of apps/ into a project, as it is or with each `import` turned into `require()`. */
export async function addApp(project, name, format) {
  const source = readFileSync(join(import.meta.dirname, "apps", `${name}.js`), "utf8");
  const file = `${name}.${format === "esm" ? "mjs" : "cjs"}`;
  writeFileSync(join(project, file), (await transform(source, { format })).code);
  return file;
}

/** No app calls `close()`, so this also shows that the inbox lets a process exit. */
export async function expectToRunADelivery(project, file) {
  rmSync(join(project, "data"), { recursive: true, force: true });
  const { stdout } = await run(project, process.execPath, file);
  expect(stdout.trim().split("\n").sort()).toEqual(["answered 200", "completed task-1"]);
}
