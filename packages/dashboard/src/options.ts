import { check, fields, rule } from "@querying-webhooks/core/internal";

export interface DashboardOptions {
  /** For HTTP Basic, with any user name. Whoever has it can read, replay and discard every delivery. Unset, it throws. */
  password: string | undefined;
}

const schema = fields({
  password: rule<string>(
    "set, since the dashboard shows every payload. Pass a long random one, such as { password: process.env.DASHBOARD_PASSWORD }",
    (value) => typeof value === "string" && value.trim() !== "",
  ),
});

export function passwordOf(options: DashboardOptions | undefined): string {
  return check(schema, options ?? {}, "dashboardHandler's options").password;
}
