import type { IncomingMessage, ServerResponse } from "node:http";
import type { Inbox } from "@querying-webhooks/core";
import type { DashboardOptions } from "@querying-webhooks/dashboard";
import { createDashboard } from "@querying-webhooks/dashboard/internal";
import { sendReply } from "./node-http.ts";

/**
 * The operator's page, its API and `/metrics`, as Express middleware or a `node:http` request listener.
 * It answers every request under its mount point.
 *
 * @example
 * app.use("/admin", dashboardHandler(webhooks.inbox, { password: process.env.DASHBOARD_PASSWORD }));
 */
export function dashboardHandler(
  inbox: Inbox<unknown, unknown>,
  options: DashboardOptions,
): (request: IncomingMessage, response: ServerResponse) => void {
  const dashboard = createDashboard(inbox, options);
  return ({ method, url = "/", headers }, response) => {
    const header = (name: string): string | undefined => headers[name] as string | undefined;
    dashboard({ method, target: url, host: headers.host, header }).then((reply) => sendReply(response, reply));
  };
}
