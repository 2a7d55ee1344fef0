import * as z from "zod/mini";
import { rule, wholeNumber } from "../support/check.ts";

const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 100_000;

/** The fields of `Paging`, for a listing whose cursors have this form. */
export function paging(cursorForm: RegExp): {
  limit: z.ZodMiniType<number, number | undefined>;
  cursor: z.ZodMiniOptional<z.ZodMiniType<string | null>>;
} {
  return {
    limit: z._default(wholeNumber(1, MAX_LIMIT), DEFAULT_LIMIT),
    cursor: z.nullish(
      rule<string>("the nextCursor of an earlier page", (value) => typeof value === "string" && cursorForm.test(value)),
    ),
  };
}
