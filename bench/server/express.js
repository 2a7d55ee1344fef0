import http from "node:http";
import express from "express";
import { dashboardHandler, webhookHandler } from "../../dist/express.js";
import { DASHBOARD_PATH, MOUNT_PATH, SECRET, WEBHOOK_PATH } from "./route.js";

export function createServer({ inbox, accept }, { dashboard }) {
  const app = express();
  if (dashboard) app.use(DASHBOARD_PATH, dashboardHandler(inbox, { password: SECRET }));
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
