import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { newInbox, newPlace } from "../support/stores.ts";
import { basic, MOUNTS, PASSWORD, serveDashboard } from "./mounts.ts";
import { arrive, flakyInbox } from "./seed.ts";

const PATHS = ["", "/", "/metrics", "/other", "?asset=page.js", "/?asset=page.css", "?api=overview", "?api=replay"];

describe.each(Object.entries(MOUNTS))("the dashboard on %s", (_name, mount) => {
  test("throws at construction with no password, or no inbox", () => {
    const inbox = newInbox(newPlace());
    for (const options of [undefined, {}, { password: undefined }, { password: "" }, { password: 7 }])
      expect(() => mount(inbox, options)).toThrow(/password must be set/);
    expect(() => mount({}, { password: PASSWORD })).toThrow(/expected an inbox/);
  });

  test("needs the password on every path, with any user name", async () => {
    const { url } = await serveDashboard(newInbox(newPlace()), mount);
    const wrong = ["", "Basic", "Basic !", `Bearer ${PASSWORD}`, ...[":", "a:correct", `a:${PASSWORD}x`].map(basic)];
    const attempts = [...PATHS.map((path) => [path, ""]), ...wrong.map((authorization) => ["/metrics", authorization])];
    for (const [path, authorization] of attempts) {
      const response = await fetch(url + path, { headers: authorization ? { authorization } : {} });
      expect([path, authorization, response.status]).toEqual([path, authorization, 401]);
      expect(response.headers.get("www-authenticate")).toMatch(/^Basic realm=/);
    }
    for (const user of ["", "ops"])
      expect((await fetch(url, { headers: { authorization: basic(`${user}:${PASSWORD}`) } })).status).toBe(200);
  });

  test("serves the page and its assets with or without the slash, in under 100 kB", async () => {
    const { get } = await serveDashboard(newInbox(newPlace()), mount);
    for (const slash of ["", "/"]) {
      const html = await (await get(slash)).text();
      const links = [...html.matchAll(/(?:src|href)="(.*?)"/g)].map(([, link]) => link);
      const assets = await Promise.all(links.map((link) => get(slash + link)));
      expect(assets.map(({ headers }) => headers.get("content-type").split(";")[0]).sort()).toEqual([
        "image/svg+xml",
        "text/css",
        "text/javascript",
      ]);
      const texts = [html, ...(await Promise.all(assets.map((asset) => asset.text())))];
      expect(texts.reduce((sum, text) => sum + gzipSync(text).length, 0)).toBeLessThan(100_000);
    }
  });

  test("sends its safety headers with every answer", async () => {
    const { get, url } = await serveDashboard(newInbox(newPlace()), mount);
    for (const { headers } of await Promise.all([...PATHS.map(get), fetch(url)])) {
      expect(headers.get("content-security-policy")).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
      expect(headers.get("content-security-policy")).not.toMatch(/unsafe|\*|data:|http/);
      expect(Object.fromEntries(headers)).toMatchObject({
        "cache-control": "no-store",
        "referrer-policy": "no-referrer",
        "x-content-type-options": "nosniff",
        "x-frame-options": "DENY",
      });
    }
  });

  test("changes nothing without a same-origin POST", async () => {
    const { inbox } = flakyInbox(newPlace());
    const { id } = await arrive(inbox, "bad");
    const { change, get, origin } = await serveDashboard(inbox, mount);
    const discard = `discard&ids=${id}`;

    for (const headers of [
      {},
      { origin: "null" },
      { origin: "https://elsewhere.example" },
      { origin: "http://127.0.0.1" },
      { origin: `${origin}.elsewhere.example` },
      { origin, "sec-fetch-site": "same-site" },
      { origin, "sec-fetch-site": "cross-site" },
    ]) {
      expect((await change(discard, headers)).status, JSON.stringify(headers)).toBe(403);
    }
    expect((await change(discard, { origin, authorization: "" })).status).toBe(401);
    expect((await change(discard, { origin }, { method: "DELETE" })).status).toBe(405);
    expect((await get(`?api=${discard}`)).status).toBe(405);
    expect((await inbox.get("bad")).state).toBe("dead");

    const withBody = await change(discard, { origin, "content-type": "application/json" }, { body: "{}" });
    expect(await withBody.json()).toEqual({ count: 1 });
    const proxied = await change(discard, { origin: "https://public.example", "sec-fetch-site": "same-origin" });
    expect(await proxied.json()).toEqual({ count: 0 });
  });

  test("answers the API and the metrics", async () => {
    const { inbox } = flakyInbox(newPlace());
    await arrive(inbox, "bad", { response: { text: "Ça va? Oui & non" } });
    const { get, read } = await serveDashboard(inbox, mount);

    expect((await read(`deliveries&search=${encodeURIComponent("ça va? oui &")}`)).items).toHaveLength(1);
    const metrics = await get("/metrics");
    expect(metrics.headers.get("content-type")).toMatch(/^text\/plain; version=0\.0\.4/);
    expect(await metrics.text()).toContain('querying_webhooks_deliveries{state="dead"} 1\n');
  });
});
