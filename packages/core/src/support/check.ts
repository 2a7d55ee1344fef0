import * as z from "zod/mini";

/** An object that refuses any field it does not know, and lists those that it does. */
export function fields<Shape extends z.core.$ZodLooseShape>(shape: Shape): z.ZodMiniObject<Shape, z.core.$strict> {
  const names = Object.keys(shape).join(", ");
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `is not known. Use one of: ${names}`
        : `must be an object with some of: ${names}`,
  });
}

/** A value that passes `test`. `accepts` finishes the sentence "... must be". */
export function rule<Value>(accepts: string, test: (value: unknown) => boolean): z.ZodMiniCustom<Value, Value> {
  return z.custom<Value>(test, `must be ${accepts}`);
}

export function wholeNumber(min: number, max: number): z.ZodMiniCustom<number, number> {
  return rule(
    `a whole number from ${min} to ${max}`,
    (value) => Number.isInteger(value) && (value as number) >= min && (value as number) <= max,
  );
}

export function milliseconds(min: number, max: number = Number.POSITIVE_INFINITY): z.ZodMiniCustom<number, number> {
  const range = max === Number.POSITIVE_INFINITY ? `${min} or more, or Infinity` : `from ${min} to ${max}`;
  return rule(
    `a number of milliseconds, ${range}`,
    (value) => typeof value === "number" && value >= min && value <= max,
  );
}

export function oneOf<const Value extends string>(values: readonly Value[]): z.ZodMiniCustom<Value, Value> {
  return rule(`one of: ${values.join(", ")}`, (value) => values.includes(value as Value));
}

export const text: z.ZodMiniCustom<string, string> = rule(
  "a non-empty string",
  (value) => typeof value === "string" && value !== "",
);

export const httpUrl: z.ZodMiniCustom<string, string> = rule(
  "an http or https URL, such as https://example.com/hooks",
  (value) => typeof value === "string" && /^https?:\/\//i.test(value) && URL.canParse(value),
);

/** Returns the value, or throws an error that names the field and what it accepts. It never quotes the value. */
export function check<Schema extends z.ZodMiniType>(schema: Schema, value: unknown, name: string): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  // A misspelt name explains a missing field better than the reverse.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue);
  const path = issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0]] : issue.path;
  const where = path.map((part) => (typeof part === "number" ? `[${part}]` : `.${String(part)}`)).join("");
  throw new TypeError(`querying-webhooks: ${name}${where} ${issue.message}.`);
}
