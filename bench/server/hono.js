import { createAdaptorServer } from "@hono/node-server";
import { Hono } from "hono";
import { webhookHandler } from "../../dist/hono.js";
import { MOUNT_PATH, WEBHOOK_PATH } from "./route.js";

export function createServer({ inbox, accept }) {
  const app = new Hono();
  if (inbox) app.route(MOUNT_PATH, webhookHandler(inbox));
  else {
    app.post(WEBHOOK_PATH, async (c) => {
      const body = Buffer.from(await c.req.arrayBuffer());
      await accept(JSON.parse(body.toString()), body);
      return c.body(null, 200);
    });
  }
  app.onError((error, c) => {
    // wrk hangs up in the middle of its last requests.
    if (error.code !== "ECONNRESET") console.error(error);
    return c.body(null, 500);
  });
  return createAdaptorServer(app);
}
