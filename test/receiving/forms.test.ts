import { webhookHandler } from "querying-webhooks/express";
import { completedDelivery } from "querying-webhooks/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { serveNode, sharedApp } from "./apps.ts";

// With a window of 0, two tasks under one key collide only if their times are read as the same instant.
const app = sharedApp((inbox) => serveNode(webhookHandler(inbox)), { keyWindowMs: 0 });

const TEXTS = [
  "Crème brûlée, Größe",
  "Cre\u0300me",
  "Привет",
  "東京のイヤホン",
  "무선 이어폰",
  "\u202Bمرحبا\u202C שלום",
  "👩‍🔬 ✅",
  "199\u00A0€, 18 µm, № 8",
  'a\r\nb\tc\u2028 "quoted" \\ / \\"[{',
  "\u0000 \u001B[32m \uFEFF \uD83D",
];

const pretty = (payload, indent) => JSON.stringify(payload, null, indent);
const hex = (char) => char.charCodeAt(0).toString(16).padStart(4, "0");
const reversed = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;

async function expectReadAs(payload, body, init) {
  expect((await app.post(body, init)).status).toBe(200);
  expect(await app.takePayloads()).toEqual([payload]);
  expect(await app.inbox.get(payload.task.id)).toMatchObject({ payload, idempotencyKey: payload.task.idempotencyKey });
}

test.each([
  ["on one line", pretty],
  ["indented with spaces", (payload) => pretty(payload, 4)],
  ["indented with tabs", (payload) => pretty(payload, "\t")],
  ["with Windows line ends", (payload) => `${pretty(payload, 2)}\n`.replaceAll("\n", "\r\n")],
  ["with old Mac line ends", (payload) => pretty(payload, 2).replaceAll("\n", "\r")],
  ["among blank lines", (payload) => `\n\n  ${pretty(payload)}\n\n\n`],
  ["after a byte-order mark", (payload) => `\uFEFF${pretty(payload)}`],
  ["with its keys in another order", (payload) => JSON.stringify(payload, reversed)],
  ["with escaped letters", (payload) => pretty(payload).replace(/[^ -~]|[C-F]/g, (char) => `\\u${hex(char)}`)],
  ["with escaped slashes", (payload) => pretty(payload).replaceAll("/", "\\/")],
])("a delivery in any script is read %s", async (form, write) => {
  for (const text of TEXTS) {
    const name = `${form} ${text}`;
    const payload = completedDelivery({ task: { id: name, idempotencyKey: name }, response: { text } });
    await expectReadAs(payload, write(payload));
  }
});

test.each([
  ["ISO-8859-1", "Größe", (json) => Buffer.from(json, "latin1")],
  ["windows-1252", "“5 €”", (json) => Buffer.from(json.replace("“5 €”", "\x935 \x80\x94"), "latin1")],
  ["ISO-8859-1", "mislabelled: é 東京", (json) => Buffer.from(json)],
  ["UTF-16LE", "plain", (json) => Buffer.from(json, "utf16le")],
  ["UTF-16LE", "東京 😀", (json) => Buffer.from(json, "utf16le")],
  ["utf-16", "東京 😀", (json) => Buffer.from(`\uFEFF${json}`, "utf16le")],
  ["UTF-16BE", "東京 😀", (json) => Buffer.from(json, "utf16le").swap16()],
])("a delivery that declares %s is read in it", async (charset, text, encode) => {
  const payload = completedDelivery({ response: { text } });
  const headers = { "content-type": `application/json; charset=${charset}` };
  await expectReadAs(payload, encode(pretty(payload)), { headers });
});

test.each([
  ["1.25", 1.25],
  ["3.0", 3],
  ["5e-1", 0.5],
  ["1.25E+0", 1.25],
  ["0.30000000000000004", 0.3],
  ['"1.25"', 1.25],
  ['"0,5"', null],
  ['"n/a"', null],
  ['""', null],
  ["null", null],
])("credits of %s are counted as %s, and passed on as sent", async (spelling, creditsCharged) => {
  const payload = completedDelivery({ credits: { creditsCharged: "SPELLING" } });
  const body = pretty(payload).replace('"SPELLING"', spelling);

  await expectReadAs(JSON.parse(body), body);
  expect(await app.inbox.get(payload.task.id)).toMatchObject({ creditsCharged });
});

test.each([
  "2026-07-09T00:00:00Z",
  "2026-07-09T00:00:00.000000+00:00",
  "2026-07-09T05:30:00+05:30",
  "2026-07-08T20:00:00-0400",
  "2026-07-09 02:00:00+02",
  "2026-07-09T00:00:00",
  "2026-07-09",
  "2026/07/09",
  "20260709T000000Z",
  "Thu, 09 Jul 2026 00:00:00 GMT",
  "9 July 2026",
  1783555200,
  1783555200000,
  "1783555200000000",
])("a createdAt of %s is the same instant as any other spelling, wherever the server is", async (createdAt) => {
  vi.stubEnv("TZ", "Asia/Tokyo");
  onTestFinished(() => vi.unstubAllEnvs());
  const underOneKey = async (createdAt, id) => {
    await app.post(completedDelivery({ task: { id, idempotencyKey: "one key", createdAt } }));
    await app.takeCalls();
    return (await app.inbox.get(id)).state;
  };

  expect(await underOneKey("2026-07-09T00:00:00.000Z", "first")).toBe("done");
  expect(await underOneKey(createdAt, `spelt ${createdAt}`)).toBe("duplicate");
});
