import express from "express";
import { dashboardHandler } from "querying-webhooks/express";
import { failedDelivery, startProvider } from "querying-webhooks/testing";
import { expect, onTestFinished, test } from "vitest";
import { newInbox, newPlace, post } from "../support/stores.ts";
import { describeInBrowser, PLAIN_HOST, rowsOf, scrollsSideways, show, textOf, violations } from "./browser.ts";
import { listen, MOUNTS, PASSWORD, serveDashboard } from "./mounts.ts";
import { arrive, CAUSE, flakyInbox } from "./seed.ts";

const PHONE = { width: 360, height: 740 };
const button = (page, name) => page.getByRole("button", { name, exact: true });
const overviewRead = (page) => page.waitForResponse(/api=overview/);

describeInBrowser("the dashboard's page", (open) => {
  test("finds a dead delivery by a word of its answer, shows why it died, and replays it", async () => {
    const { inbox, mend } = flakyInbox(newPlace());
    await arrive(inbox, "bad-tuesday", { response: { text: "Kumquats are in season." } });
    await arrive(inbox, "bad-other");
    await arrive(inbox, "fine");
    const page = await open((await serveDashboard(inbox)).url);

    await textOf(page).toContain("2 deliveries are dead");
    await page.getByRole("link", { name: "Show dead" }).click();
    await rowsOf(page).toEqual(["bad-other", "bad-tuesday"]);
    await page.getByRole("searchbox").pressSequentially("kumquats");
    await rowsOf(page).toEqual(["bad-tuesday"]);
    await page.reload();
    await rowsOf(page).toEqual(["bad-tuesday"]);
    expect(await page.getByRole("searchbox").inputValue()).toBe("kumquats");

    await page.getByRole("link", { name: "bad-tuesday" }).press("Enter");
    await textOf(page, ".timeline").toMatch(new RegExp(`Attempt 1.*${CAUSE}.*Attempt 2.*${CAUSE}`, "s"));
    await textOf(page, "mark").toBe("Kumquats");
    mend();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await textOf(page, ".heading .badge").toBe("done");
    expect((await inbox.stats()).counts).toMatchObject({ done: 2, dead: 1 });
  });

  test("mends many at once, over plain HTTP and behind a proxy that strips its prefix", async () => {
    const { inbox, mend } = flakyInbox(newPlace());
    for (const id of ["bad-1", "bad-2", "bad-3", "bad-4"]) await arrive(inbox, id);
    const app = express().use(dashboardHandler(inbox, { password: PASSWORD }));
    const origin = await listen((request, response) => {
      if (!request.url.startsWith("/proxied/")) return response.writeHead(404).end();
      app(Object.assign(request, { url: request.url.slice("/proxied".length) }), response);
    });
    const page = await open(`${origin.replace("127.0.0.1", PLAIN_HOST)}/proxied/#/deliveries?state=dead`);
    mend();

    for (const id of ["bad-1", "bad-2"]) await page.getByLabel(`Select ${id}`).check();
    await button(page, "Discard 2").click();
    await page.keyboard.press("Escape");
    await button(page, "Replay 2").click();
    await rowsOf(page).toEqual(["bad-4", "bad-3"]);
    await button(page, "Discard all matching").click();
    await button(page.getByRole("dialog"), "Discard").click();
    await textOf(page).toContain("No delivery matches");
    await expect.poll(async () => (await inbox.stats()).counts).toMatchObject({ done: 2, discarded: 2, dead: 0 });
  });

  test("pages, and keeps the focus, the selection and the scroll through live updates", async () => {
    const { inbox } = flakyInbox(newPlace());
    for (let index = 0; index <= 50; index++) await arrive(inbox, `task-${index}`);
    const page = await open(`${(await serveDashboard(inbox, MOUNTS.Hono)).url}/#/deliveries`);

    await page.getByRole("link", { name: "Next page" }).click();
    await rowsOf(page).toEqual(["task-0"]);
    await page.goBack();
    const last = page.getByLabel("Select task-1", { exact: true });
    await last.check();
    const before = await last.boundingBox();

    await arrive(inbox, "newcomer");
    await rowsOf(page).toContain("newcomer");
    expect(await last.evaluate((box) => [box.checked, box === document.activeElement])).toEqual([true, true]);
    expect((await last.boundingBox()).y).toBeCloseTo(before.y, -1);
  });

  test("drops a selected row that someone else has mended", async () => {
    const { inbox, mend } = flakyInbox(newPlace());
    for (const id of ["bad-1", "bad-2"]) await arrive(inbox, id);
    const { url } = await serveDashboard(inbox);
    // A password in the address must not break the page's own requests.
    const signedIn = url.replace("//", `//ops:${encodeURIComponent(PASSWORD)}@`);
    const page = await open(`${signedIn}#/deliveries?state=dead`, { httpCredentials: undefined });

    await page.getByLabel("Select all shown").check();
    mend();
    await inbox.replay("bad-1");
    await rowsOf(page).toEqual(["bad-2"]);
    await textOf(page, ".bulk").toContain("1 selected");
  });

  test("repeats a search only after something has happened", async () => {
    const { inbox } = flakyInbox(newPlace());
    await arrive(inbox, "first");
    let searches = 0;
    const list = inbox.list;
    inbox.list = (options) => ++searches && list(options);
    // The hourly chart moves on with the clock, which is a change too.
    const activity = await inbox.activity();
    inbox.activity = async () => activity;
    const page = await open(`${(await serveDashboard(inbox, MOUNTS.Web)).url}#/deliveries?search=earbuds`);

    await rowsOf(page).toEqual(["first"]);
    await overviewRead(page);
    await overviewRead(page);
    expect(searches).toBe(1);
    await arrive(inbox, "second");
    await rowsOf(page).toEqual(["second", "first"]);
  });

  test("shows markup and a javascript: link as text", async () => {
    const markup = '<img src=x onerror="document.title=1"><b id="bold">bold</b>';
    const inbox = newInbox(newPlace(), {
      retry: { maxAttempts: 1 },
      onCompleted: () => Promise.reject(new Error(markup)),
    });
    await inbox.track([{ idempotencyKey: markup }], { batchId: markup, context: markup });
    const urls = [
      "javascript:alert(1)",
      " JaVaScRiPt:alert(1)",
      "data:text/html,x",
      "//example.com",
      "https://example.com/a",
    ];
    const response = { text: markup, sources: urls.map((url) => ({ url, label: markup })) };
    const { id } = await arrive(inbox, markup, { task: { taskType: markup, idempotencyKey: markup }, response });
    const page = await open((await serveDashboard(inbox)).url);

    for (const [route, place] of [
      ["overview", ".credits"],
      ["deliveries", "tbody"],
      ["batches", ".batches"],
      [`batch?id=${encodeURIComponent(markup)}`, "tbody"],
      [`delivery?id=${id}`, ".prose"],
    ]) {
      await show(page, route);
      await textOf(page, place).toContain(markup);
      expect(await page.locator("main img, #bold").count()).toBe(0);
    }
    await textOf(page, ".sources").toContain("javascript:alert(1)");
    const links = await page.locator("a:not([href^='#'], [download])").evaluateAll((all) => all.map((a) => a.href));
    expect(links).toEqual(["https://example.com/a"]);
  });

  test("shows a payload of any shape or size, on a phone", async () => {
    const { inbox } = flakyInbox(newPlace());
    const cases = [
      [
        { aioverview: { text: "From Google", sources: [{ url: "https://g.example", title: "G" }] } },
        /From Google\s+Sources\s+G/,
      ],
      [{ aioverview: null }, /no AI overview/],
      [null, /no answer text/],
      ["Only a string", /Answer\s+Only a string/],
      [{ text: { a: 1 }, sources: [null, 7, { url: {}, label: [] }, "http://bare.example"] }, /Sources\s+http:..bare/],
      [{ text: "x".repeat(2_000_000), sources: Array(5000).fill({ label: "s" }) }, /Show more.*4,800 more/s],
      [JSON.parse(`${"[".repeat(900)}"deep"${"]".repeat(900)}`), /no answer text.*Show more/s],
    ];
    const page = await open((await serveDashboard(inbox)).url, { viewport: PHONE, locale: "en-US" });
    const expectShown = async (text) => {
      const [{ id, taskId }] = (await inbox.list({ limit: 1 })).items;
      await show(page, `delivery?id=${id}`);
      await textOf(page, "h1").toContain(taskId.slice(0, 20));
      await textOf(page).toMatch(text);
      expect(await scrollsSideways(page)).toBe(false);
    };

    for (const [index, [response, text]] of cases.entries()) {
      await arrive(inbox, `${index}-${"long".repeat(100)}`, { response });
      await expectShown(text);
    }
    await post(inbox, failedDelivery({ response: { error: { code: "BLOCKED", message: "No way" } } }));
    await expectShown(/Why the task failed\s+BLOCKED: No way/);
    await post(inbox, "<html>Bad gateway</html>");
    await expectShown(/<html>Bad gateway.*not valid JSON/s);
  });

  test("says that a payload was pruned, and offers no replay", async () => {
    const { inbox } = flakyInbox(newPlace(), { retentionMs: 0 });
    const { id } = await arrive(inbox, "old");
    await expect.poll(async () => (await inbox.get("old")).payload).toBeUndefined();
    const page = await open(`${(await serveDashboard(inbox)).url}#/delivery?id=${id}`);

    await textOf(page).toContain("has been pruned");
    expect(await button(page, "Replay").count()).toBe(0);
  });

  test("says what to do when it is empty, lost, or without its store", async () => {
    const inbox = newInbox(newPlace());
    const page = await open((await serveDashboard(inbox)).url, { expectedErrors: /status of (400|404|503)/ });

    for (const [route, advice] of [
      ["overview", "Waiting for the first delivery"],
      ["deliveries", "No deliveries yet"],
      ["batches", "No batches"],
      ["delivery?id=9", "no such delivery"],
      ["deliveries?state=constructor&since=Tuesday", "state must be one of"],
      ["constructor", "No such page"],
    ]) {
      await show(page, route);
      await textOf(page).toContain(advice);
    }
    await inbox.close();
    await textOf(page, "[role=alert]").toMatch(/database cannot be used\. Check .*closed/s);
  });

  test("passes axe-core on every view, in both themes, and fits a phone", async () => {
    const provider = await startProvider({ credits: 0 });
    onTestFinished(() => provider.close());
    const { inbox } = flakyInbox(newPlace(), { provider: { apiKey: provider.apiKey, baseUrl: provider.url } });
    const keys = ["bad", "fine", "late"].map((id) => ({ idempotencyKey: `key-${id}` }));
    await inbox.track(keys, { batchId: "tuesday", context: { customer: "acme" }, deadlineMs: 60_000 });
    const { id } = await arrive(inbox, "bad");
    await arrive(inbox, "fine");
    await arrive(inbox, "again", { task: { idempotencyKey: "key-fine" } });
    await inbox.submit([{ taskType: "CHATGPT", payload: { prompt: "Best earbuds?" } }]);
    await inbox.fetch(new Request("http://localhost/qwh_an-old-secret-0123456789", { method: "POST" }));
    const page = await open((await serveDashboard(inbox)).url);
    const desktop = page.viewportSize();

    const expectSound = async () => {
      await page.emulateMedia({ colorScheme: "light" });
      expect(await violations(page)).toEqual([]);
      await page.emulateMedia({ colorScheme: "dark" });
      expect(await violations(page)).toEqual([]);
      await page.setViewportSize(PHONE);
      expect(await scrollsSideways(page)).toBe(false);
      await page.setViewportSize(desktop);
    };
    for (const [route, text] of [
      ["overview", /Sending was paused.*INSUFFICIENT_CREDITS.*1 request came to an old secret/s],
      ["deliveries", /3 shown/],
      ["batches", /2 of 3 ended/],
      ["batch?id=tuesday", /key-late\s+Waiting for its result/],
      [`delivery?id=${id}&search=acme`, /"customer": "acme"/],
    ]) {
      await show(page, route);
      await textOf(page).toMatch(text);
      await expectSound();
    }
    await button(page, "Discard").click();
    await page.getByRole("dialog").waitFor();
    await expectSound();
  }, 120_000);
});
