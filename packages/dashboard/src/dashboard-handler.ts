import type { Inbox } from "@querying-webhooks/core";
import { toWebResponse } from "@querying-webhooks/core/internal";
import { createDashboard } from "./dashboard.ts";
import type { DashboardOptions } from "./options.ts";

/**
 * The operator's page, its API and `/metrics`, for any framework with Web requests. Hand it every request under a
 * prefix of your choice.
 *
 * @example
 * const dashboard = dashboardHandler(inbox, { password: process.env.DASHBOARD_PASSWORD });
 * export { dashboard as GET, dashboard as POST };
 */
export function dashboardHandler(
  inbox: Inbox<unknown, unknown>,
  options: DashboardOptions,
): (request: Request) => Promise<Response> {
  const dashboard = createDashboard(inbox, options);
  return async ({ method, url, headers }) => {
    const host = headers.get("host") ?? new URL(url).host;
    const reply = await dashboard({ method, target: url, host, header: (name) => headers.get(name) ?? undefined });
    return toWebResponse(method === "HEAD" ? { ...reply, body: "" } : reply);
  };
}
