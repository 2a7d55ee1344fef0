import { expect, test } from "vitest";
import { taskError } from "./task-error.ts";

test.each([
  [{ response: { error: "HTTP_502: Bad gateway:\nupstream" } }, "HTTP_502", "Bad gateway:\nupstream"],
  [{ response: { error: "ENGINE_TIMEOUT" } }, "ENGINE_TIMEOUT", "ENGINE_TIMEOUT"],
  [{ response: { error: "Error: it broke" } }, null, "Error: it broke"],
  [{ response: { error: " " } }, null, "The provider gave no reason."],
  [{ response: { error: { code: 429, message: "Slow down." } } }, "429", "Slow down."],
  [{ response: { error: { reason: "blocked" } } }, null, '{"reason":"blocked"}'],
  [{ response: "BLOCKED: No entry." }, "BLOCKED", "No entry."],
  [{ response: null, error: "BLOCKED: No entry." }, "BLOCKED", "No entry."],
  [{ response: null }, null, "The provider gave no reason."],
])("%j has the code %s", (payload, code, message) => {
  expect(taskError(payload)).toEqual({ code, message });
});
