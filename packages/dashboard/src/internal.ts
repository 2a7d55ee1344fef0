// What the adapters share with the dashboard. Users cannot import this entry.

export { createDashboard } from "./dashboard.ts";
