import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../install/project.ts";

const pagesIn = (folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));
const prose = (page) => readFileSync(join(ROOT, page), "utf8").replace(/^```.*?^```/gms, "");
const linksIn = (page) => [...prose(page).matchAll(/\]\((?!\w+:)([^)\s]+)\)/g)].map((match) => match[1]);

/** The anchors that GitHub gives to a page's headings. */
function anchorsIn(page) {
  const headings = prose(page).match(/(?<=^#+ ).+/gm);
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

function resolves(page, link) {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(ROOT, target)) && (!anchor || anchorsIn(target).includes(anchor));
}

test.each([...pagesIn("."), ...pagesIn("docs")])("every relative link in %s resolves", (page) => {
  expect(linksIn(page).filter((link) => !resolves(page, link))).toEqual([]);
});

test("the README links to every page of the manual", () => {
  expect(linksIn("README.md")).toEqual(expect.arrayContaining(pagesIn("docs")));
});
