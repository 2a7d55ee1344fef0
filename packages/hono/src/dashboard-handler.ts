import type { Inbox } from "@querying-webhooks/core";
import { type DashboardOptions, dashboardHandler as webHandler } from "@querying-webhooks/dashboard";
import { Hono } from "hono";

/**
 * The operator's page, its API and `/metrics`. It answers every request under its mount point.
 *
 * @example
 * app.route("/admin", dashboardHandler(webhooks.inbox, { password: process.env.DASHBOARD_PASSWORD }));
 */
export function dashboardHandler(inbox: Inbox<unknown, unknown>, options: DashboardOptions): Hono {
  const dashboard = webHandler(inbox, options);
  return new Hono().all("*", (c) => dashboard(c.req.raw));
}
