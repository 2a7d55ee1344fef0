import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { link, ROOT, run } from "../install/project.ts";
import { newFolder } from "../support/node-app.ts";
import { API_KEY, newProvider } from "./kit.ts";

/** A page's snippets that are whole programs. */
function programsIn(page) {
  const snippets = readFileSync(join(ROOT, "docs", page), "utf8").matchAll(/^```js\n(import .*?)^```/gms);
  return [...snippets].map(([, source]) => source);
}

function runProgram(source) {
  const folder = newFolder();
  link(folder, "querying-webhooks", "..");
  writeFileSync(join(folder, "program.mjs"), source);
  return run(folder, process.execPath, "program.mjs");
}

test("the brand-monitoring example prints one digest, which accounts for every task", async () => {
  const { stdout } = await run(ROOT, process.execPath, "examples/brand-monitoring/main.js");

  const answered = 20 - stdout.match(/^No answer/gm).length;
  expect(stdout.match(/^Digest.*/gm)).toEqual([`Digest for Acme: ${answered} of 20 questions answered`]);
  const rows = [...stdout.matchAll(/named it in \d+ of (\d+)/g)].map(([, asked]) => Number(asked));
  expect(rows.reduce((sum, asked) => sum + asked)).toBe(answered);
  expect(stdout).toMatch(/Polling brought back [1-9]/);
});

test("the guide's script runs from submit to digest", async () => {
  const { url } = await newProvider();
  const [guide] = programsIn("batches.md");
  const source = guide.replace("process.env.QUERYING_API_KEY", `"${API_KEY}", baseUrl: "${url}"`);
  expect(source).toContain(url);

  expect((await runProgram(source)).stdout).toMatch(/^acme CHATGPT.*acme:week-28: 2 of 2 answered\n$/ms);
});

test("the tests in the testing guide pass", async () => {
  const outputs = await Promise.all(programsIn("testing.md").map(runProgram));

  expect(outputs.map(({ stdout }) => /pass 1$/m.test(stdout))).toEqual([true, true]);
});
