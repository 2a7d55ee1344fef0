import axe from "axe-core";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";
import { findProgram } from "../support/programs.ts";
import { PASSWORD } from "./mounts.ts";

const executablePath = findProgram("chromium");
/** Leads to 127.0.0.1. Unlike that, it is not a secure context, so the browser sends it no Sec-Fetch-Site. */
export const PLAIN_HOST = "dashboard.test";

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-proxy-server",
  `--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
];

/**
 * Declares a suite that is given `open(url, options)`. A test fails if its page throws or logs an error, which a breach
 * of the Content-Security-Policy does, unless the error matches `options.expectedErrors`.
 */
export function describeInBrowser(title, suite) {
  describe.skipIf(!executablePath)(title, () => {
    let browser: Browser;
    beforeAll(async () => {
      browser = await chromium.launch({ executablePath, args: FLAGS });
    });
    afterAll(() => browser?.close());

    suite(async (url, { expectedErrors, ...options } = {}) => {
      const page = await browser.newPage({ httpCredentials: { username: "ops", password: PASSWORD }, ...options });
      const errors = [];
      page.on("pageerror", (error) => errors.push(String(error)));
      page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
      onTestFinished(async () => {
        await page.close();
        expect(errors.filter((error) => !expectedErrors?.test(error))).toEqual([]);
      });
      await page.goto(url);
      return page;
    });
  });
}

export const textOf = (page, selector = "main") => expect.poll(() => page.locator(selector).innerText());
export const rowsOf = (page) => expect.poll(() => page.locator("tbody a").allInnerTexts());

export function show(page, route) {
  return page.evaluate((route) => location.assign(`#/${route}`), route);
}

export function scrollsSideways(page) {
  return page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
}

/** What axe-core finds, of any severity. */
export async function violations(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const results = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  return results.violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}
