import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import express from "express";
import express4 from "express4";
import { Hono } from "hono";
import { dashboardHandler as forWeb } from "querying-webhooks/dashboard";
import { dashboardHandler as forExpress } from "querying-webhooks/express";
import { dashboardHandler as forHono } from "querying-webhooks/hono";
import { onTestFinished } from "vitest";

export const PASSWORD = "correct:horse-é";
export const PREFIX = "/ops/admin";

export const basic = (credentials) => `Basic ${Buffer.from(credentials).toString("base64")}`;
const AUTHORIZED = { authorization: basic(`anyone:${PASSWORD}`) };

const onExpress = (framework) => (inbox, options) =>
  framework()
    .use(framework.json())
    .use("/ops", framework.Router().use("/admin", forExpress(inbox, options)));
const onWeb = (fetch) => getRequestListener(fetch, { overrideGlobalObjects: false });

/** Each gives a request listener with the dashboard under `PREFIX`. */
export const MOUNTS = {
  "Express 5": onExpress(express),
  "Express 4": onExpress(express4),
  "node:http": forExpress,
  Hono: (inbox, options) => onWeb(new Hono().route(PREFIX, forHono(inbox, options)).fetch),
  Web: (inbox, options) => onWeb(forWeb(inbox, options)),
};

/** Serves until the test ends, and gives the origin. */
export async function listen(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

export async function serveDashboard(inbox, mount = MOUNTS["Express 5"]) {
  const origin = await listen(mount(inbox, { password: PASSWORD }));
  const url = origin + PREFIX;
  const get = (path) => fetch(url + path, { headers: AUTHORIZED });
  return {
    origin,
    url,
    get,
    read: async (query) => (await get(`?api=${query}`)).json(),
    change: (query, headers = { origin }, init = {}) =>
      fetch(`${url}?api=${query}`, { method: "POST", headers: { ...AUTHORIZED, ...headers }, ...init }),
  };
}
