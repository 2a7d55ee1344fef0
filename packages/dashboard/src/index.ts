export { dashboardHandler } from "./dashboard-handler.ts";
export type { DashboardOptions } from "./options.ts";
