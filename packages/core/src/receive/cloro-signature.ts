import { createHmac, timingSafeEqual } from "node:crypto";
import { check, text } from "../support/check.ts";
import type { Verify } from "./receiver.ts";

const MAX_SKEW_SECONDS = 300;

/**
 * A `verify` for cloro's signed webhooks. It refuses a request that was signed more than 300 s from now.
 *
 * @param secret The whole `whsec_...` string.
 */
export function cloroSignature(secret: string): Verify {
  check(text, secret, "cloroSignature's secret");
  return ({ body, headers }) => {
    const timestamp = headers.get("x-cloro-timestamp") ?? "";
    const signature = /^v1=([\da-f]{64})$/i.exec(headers.get("x-cloro-signature") ?? "")?.[1];
    if (!signature || !(Math.abs(Date.now() / 1000 - Number(timestamp)) <= MAX_SKEW_SECONDS)) return false;
    const expected = createHmac("sha256", secret).update(`${timestamp}.`).update(body).digest();
    return timingSafeEqual(expected, Buffer.from(signature, "hex"));
  };
}
