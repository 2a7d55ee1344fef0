import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { link, ROOT, run } from "../install/project.ts";
import { newFolder, startApp } from "../support/node-app.ts";
import { freePort } from "../support/postgres-server.ts";

const readme = readFileSync(join(ROOT, "README.md"), "utf8");
const snippets = (language) =>
  [...readme.matchAll(/^```(\w+)\n(.*?)^```/gms)].filter((match) => match[1] === language).map((match) => match[2]);

const apps = snippets("js").map((source) => [/querying-webhooks\/(\w+)/.exec(source)[1], source]);
const curl = snippets("sh").find((source) => source.startsWith("curl"));
const [, promised] = /The app prints `(.+?)`/.exec(readme);

test.each(apps)("the README's %s app prints what the README says that it will", async (_, source) => {
  const folder = newFolder();
  link(folder, "querying-webhooks", "..");
  for (const name of ["express", "hono", "@hono/node-server"]) link(folder, name);
  writeFileSync(join(folder, "app.mjs"), source.replaceAll("3000", await freePort()));
  const app = await startApp(["app.mjs"], folder);

  expect((await run(folder, "sh", "-c", `URL='${app.url}'; ${curl}`)).stdout).toBe("");
  await expect.poll(app.output).toContain(promised);
});
