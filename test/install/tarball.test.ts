import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { describe, expect, test } from "vitest";
import { addApp, expectToRunADelivery, link, pack, projects, ROOT, run } from "./project.ts";

const FRAMEWORKS = { express: ["express"], hono: ["hono", "@hono/node-server"] };
/** What users add to an ESM bundle that holds CommonJS, such as Express. Our code must not clash with its names. */
const REQUIRE_BANNER = 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);';

const newProject = projects();
const tool = (name) => join(ROOT, "node_modules/.bin", name);
const tarball = await pack(newProject());

/** A project that holds the tarball's files, its one dependency, and nothing but these other packages. */
async function projectWith(packages) {
  const project = newProject();
  const folder = join(project, "node_modules/querying-webhooks");
  mkdirSync(folder, { recursive: true });
  await run(folder, "tar", "xzf", tarball.path, "--strip-components=1");
  for (const name of ["better-sqlite3", ...packages]) link(project, name);
  return project;
}

describe.each(Object.entries(FRAMEWORKS))("an app that has only %s", (framework, packages) => {
  test.each([
    ["import", "esm"],
    ["require()", "cjs"],
  ])("runs a delivery by %s, and exits by itself", async (_, format) => {
    const project = await projectWith(packages);
    await expectToRunADelivery(project, await addApp(project, framework, format));
  });

  test.each(["esm", "cjs"])(
    "runs a delivery from a bundle (%s) that has only better-sqlite3 beside it",
    async (format) => {
      const project = await projectWith(packages);
      const deployed = newProject();
      link(deployed, "better-sqlite3");
      const file = await addApp(project, framework, format);
      const { warnings } = await build({
        entryPoints: [join(project, file)],
        outfile: join(deployed, file),
        bundle: true,
        platform: "node",
        format,
        external: ["better-sqlite3"],
        banner: { js: format === "esm" ? REQUIRE_BANNER : "" },
      });

      expect(warnings).toEqual([]);
      await expectToRunADelivery(deployed, file);
    },
  );
});

test.each([
  ["express", ["@types/express"]],
  ["hono", ["hono"]],
])("a TypeScript app that has only %s compiles without skipLibCheck", async (framework, packages) => {
  const project = await projectWith(["@types/node", ...packages]);
  cpSync(join(import.meta.dirname, `apps/${framework}-types.ts`), join(project, "app.mts"));
  const flags = ["--noEmit", "--strict", "--module", "nodenext", "--types", "node", "--skipDefaultLibCheck"];
  expect((await run(project, tool("tsc"), ...flags, "app.mts")).stdout).toBe("");
});

test("the tarball holds the build and the manual, and nothing else", () => {
  const topLevel = new Set(tarball.files.map((path) => path.split("/")[0]));
  expect([...topLevel].sort()).toEqual(["CHANGELOG.md", "LICENSE", "README.md", "dist", "docs", "package.json"]);
});

test("publint finds nothing", async () => {
  expect((await run(ROOT, tool("publint"), "run", tarball.path, "--strict")).stdout).toContain("All good!");
});

test("attw finds nothing", async () => {
  const { stdout } = await run(ROOT, tool("attw"), tarball.path, "--profile", "esm-only");
  expect(stdout).toContain("querying-webhooks/express");
});
