import http from "node:http";
import express from "express";
import { webhookHandler } from "../../dist/express.js";
import { MOUNT_PATH, WEBHOOK_PATH } from "./route.js";

export function createServer({ inbox, accept }) {
  const app = express();
  if (inbox) app.use(MOUNT_PATH, webhookHandler(inbox));
  else {
    app.post(WEBHOOK_PATH, express.raw({ type: "application/json", limit: "16mb" }), async ({ body }, response) => {
      await accept(JSON.parse(body.toString()), body);
      response.end();
    });
  }
  // wrk hangs up in the middle of its last requests.
  app.use((error, _request, response, next) => (error.code === "ECONNABORTED" ? response.end() : next(error)));
  return http.createServer(app);
}
