import { after } from "next/server";
import { inbox } from "../../../../lib/inbox.js";

export const maxDuration = 60;

export function POST(request) {
  // The delivery is stored before the answer, and `after` keeps the function alive for its callback.
  return inbox.fetch(request, { waitUntil: after });
}
