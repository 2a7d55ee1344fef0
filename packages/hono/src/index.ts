export type { DashboardOptions } from "@querying-webhooks/dashboard";
export { dashboardHandler } from "./dashboard-handler.ts";
export { type WebhookHandler, webhookHandler } from "./webhook-handler.ts";
