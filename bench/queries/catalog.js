import { RARE_TYPE } from "./stocked-store.js";

const PAGE_MS = 50;
const SEARCH_MS = 2000;
/** In no payload, so a search reads every one. */
export const ABSENT_TEXT = "Zyzzyva";

/** Each is `[label, target in ms, method, ...arguments]`. `round` counts the repeats from 0. */
export const methods = (stock, round) => [
  ["stats", PAGE_MS, "stats"],
  ["activity", PAGE_MS, "activity"],
  ["get: the newest, 20 KB", PAGE_MS, "get", stock.newest.taskId],
  ["get: an old one", PAGE_MS, "get", stock.old.taskId],
  ["get: an unknown id", PAGE_MS, "get", "unknown"],
  ...Object.entries({
    "first page": {},
    "last page": { cursor: stock.deepCursor },
    "common state": { state: "done" },
    "rare state": { state: "dead" },
    "state with none": { state: "invalid" },
    "rare status": { status: "FAILED" },
    "common type": { taskType: "GEMINI" },
    "common type, last page": { taskType: "GEMINI", cursor: stock.deepCursor },
    "rare type": { taskType: RARE_TYPE },
    "state and type with none": { state: "done", taskType: RARE_TYPE },
    "old batch": { batchId: stock.oldBatch },
    "large batch": { batchId: stock.largeBatch },
    "large batch, state with none": { batchId: stock.largeBatch, state: "dead" },
    "large batch, type with none": { batchId: stock.largeBatch, taskType: RARE_TYPE },
    "since, recent": { since: stock.largeSince },
    "since, with none": { since: "2999-01-01T00:00:00Z" },
  }).map(([label, options]) => [`list: ${label}`, PAGE_MS, "list", options]),
  ["search: a common word", SEARCH_MS, "list", { search: "Warranty" }],
  ["search: every 20 KB payload", SEARCH_MS, "list", { search: ABSENT_TEXT, since: stock.largeSince }],
  ["batch", undefined, "batch", stock.largeBatch],
  ["batches", undefined, "batches"],
  ["waitForBatch: a settled one", undefined, "waitForBatch", stock.largeBatch],
  ["tasks: first page", undefined, "tasks", { batchId: stock.largeBatch }],
  ["tasks: last page", undefined, "tasks", { batchId: stock.largeBatch, cursor: stock.deepTaskCursor }],
  ["tasks: state with none", undefined, "tasks", { batchId: stock.largeBatch, state: "dead" }],
  ["url", undefined, "url", "https://example.com/hooks"],
  ["replay: one task", undefined, "replay", stock.old.taskId],
  ["replay: every dead one", undefined, "replay", { state: "dead" }],
  ["discard: one task", undefined, "discard", stock.deadIds[round]],
  ["cancel: nothing unsent", undefined, "cancel", stock.largeBatch],
  ["tick: nothing due", undefined, "tick"],
];

/** Each is `[label, target in ms, what follows the mount's path]`. */
export const views = (stock) => [
  ["page", undefined, ""],
  ["overview", PAGE_MS, "?api=overview"],
  ["overview: 7 days", PAGE_MS, "?api=overview&range=7d"],
  ["deliveries", PAGE_MS, "?api=deliveries"],
  ["deliveries: dead", PAGE_MS, "?api=deliveries&state=dead"],
  ["delivery", PAGE_MS, `?api=delivery&id=${stock.newest.id}`],
  ["batches", undefined, "?api=batches"],
  ["batch", undefined, `?api=batch&id=${stock.largeBatch}`],
  ["tasks", undefined, `?api=tasks&batchId=${stock.largeBatch}`],
  ["metrics", undefined, "/metrics"],
];

/** Each is `[label, target in ms, ...arguments]`. The first shows what starting the process costs. */
export const commands = (stock, mountUrl) => [
  ["--version", undefined, "--version"],
  ["stats", undefined, "stats"],
  ["list", undefined, "list"],
  ["list --state dead", undefined, "list", "--state", "dead"],
  ["list --search: every 20 KB payload", undefined, "list", "--search", ABSENT_TEXT, "--since", stock.largeSince],
  ["show", undefined, "show", stock.newest.taskId],
  ["batch", undefined, "batch"],
  ["batch ID", undefined, "batch", stock.largeBatch],
  ["replay ID", undefined, "replay", stock.old.taskId],
  ["export --batch: 100 deliveries", undefined, "export", "--batch", stock.oldBatch],
  ["url", undefined, "url", mountUrl],
  ["doctor", undefined, "doctor", mountUrl],
];
