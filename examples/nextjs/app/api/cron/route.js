import { hash, timingSafeEqual } from "node:crypto";
import { inbox } from "../../../lib/inbox.js";

export const maxDuration = 60;

export async function GET(request) {
  if (!isFromCron(request)) return new Response("Unauthorized", { status: 401 });
  return Response.json(await inbox.tick({ timeoutMs: 50_000 }));
}

/** With no CRON_SECRET set, nobody gets in. */
function isFromCron({ headers }) {
  const { CRON_SECRET } = process.env;
  const digest = (text) => hash("sha256", text, "buffer");
  const given = headers.get("authorization") ?? "";
  return Boolean(CRON_SECRET) && timingSafeEqual(digest(given), digest(`Bearer ${CRON_SECRET}`));
}
