import type { EngineResponse } from "@querying-webhooks/core";
import { type Luck, shuffled } from "./luck.ts";

/** A task as it was submitted. */
export interface TaskRequest {
  taskType: string;
  payload: Record<string, unknown>;
  idempotencyKey?: string | null;
  priority?: number;
  webhook?: { url: string };
}

/** Made up, and partly fractional as real prices are. */
const PRICES = new Map([
  ["CHATGPT", 2],
  ["PERPLEXITY", 1.25],
  ["GEMINI", 1.5],
  ["GOOGLE", 0.5],
]);
const BRANDS = ["Acme", "Borealis", "Cobalt", "Dunlin", "Everest"];
const VERDICTS = [
  "is the one that reviewers recommend most often",
  "gives the best value for a small budget",
  "is praised for its support",
  "suits people who want the simplest setup",
  "costs more, but lasts longest",
];
const SITES = ["reviews", "forum", "news", "guides", "blog"];

export function priceOf({ taskType }: TaskRequest): number {
  return PRICES.get(taskType) ?? 1;
}

/** Ranks a few invented brands, in the shape that the task's engine uses. */
export function madeUpAnswer({ taskType, payload }: TaskRequest, luck: Luck): EngineResponse {
  const brands = shuffled(BRANDS, luck, "brand").slice(0, 2 + Math.floor(luck("brands") * 3));
  const verdicts = shuffled(VERDICTS, luck, "verdict");
  const sites = shuffled(SITES, luck, "site");
  const ranking = brands.map((brand, index) => `${index + 1}. ${brand} ${verdicts[index]}.`);
  const text = [`Here is what people say about "${payload.prompt ?? payload.query}":`, ...ranking].join("\n");
  const sources = brands.map((brand, index) => ({
    position: index + 1,
    url: `https://${sites[index]}.example.com/${brand.toLowerCase()}`,
    label: `${brand}, reviewed`,
  }));
  if (taskType !== "GOOGLE") return { text, sources };
  return { aioverview: luck("overview") < 0.25 ? null : { text, sources } };
}
