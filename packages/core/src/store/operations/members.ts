import { randomUUID } from "node:crypto";
import { parseJson } from "../../payload/json.ts";
import type { FailedPayload } from "../../payload/payload.ts";
import { type TaskError, taskError } from "../../payload/task-error.ts";
import type { Ledger } from "../ledger.ts";
import type { DeliveryRow, TaskRow } from "../rows.ts";
import { blankDelivery, dueAt, ended } from "../transitions.ts";
import { Index } from "./identity-index.ts";

const MAX_REASON_LENGTH = 2000;

/** The members of batches that a group of arrivals might answer. */
export class Members {
  readonly #ledger: Ledger;
  readonly #index: Index<TaskRow>;

  static async find(ledger: Ledger, taskHashes: readonly number[], keyHashes: readonly number[]): Promise<Members> {
    const rows = await ledger.tasks.find(
      "task_hash = ANY(?) OR key_hash = ANY(?) ORDER BY id + 0",
      taskHashes,
      keyHashes,
    );
    return new Members(ledger, rows);
  }

  private constructor(ledger: Ledger, rows: TaskRow[]) {
    this.#ledger = ledger;
    this.#index = new Index(rows);
  }

  /**
   * By id; else by key, since a webhook can arrive before its id is known. A key recurs, so the nearest in time wins,
   * but a member that has failed yields to one that tries its key again, whatever the provider's clock says.
   */
  matching(delivery: DeliveryRow, keyWindowMs: number): TaskRow | undefined {
    const [byId] = this.#index.withTaskId(delivery.task_id);
    if (byId) return byId;
    const distance = (task: TaskRow): number => Math.abs((task.sent_at as number) - delivery.created_at);
    const hasFailed = (task: TaskRow): number => Number(task.outcome === "failed");
    return this.#index
      .withKey(delivery.key)
      .filter((task) => mayGetNewTask(task) && (task.outcome === null || distance(task) <= keyWindowMs))
      .sort((a, b) => hasFailed(a) - hasFailed(b) || distance(a) - distance(b))[0];
  }

  /** Ties a delivery that is about to be stored to its member, and returns its context. */
  async answer(task: TaskRow, delivery: DeliveryRow, body: Uint8Array): Promise<string | null> {
    Object.assign(delivery, await link(this.#ledger, task, delivery, body));
    this.#index.add(task);
    return this.#ledger.contextOf(task);
  }
}

/** The provider frees the key of a failed task, so a resubmission, or a resend after a lost reply, can make a second. */
function mayGetNewTask(task: TaskRow): boolean {
  if (task.sent_at === null || task.outcome === "completed" || task.outcome === "rejected") return false;
  return task.task_id === null || task.outcome === "failed" || task.unanswered_sends > 0;
}

/** Ties a delivery that arrived before its member was known to that member. */
export async function attach(ledger: Ledger, task: TaskRow, delivery: DeliveryRow): Promise<void> {
  const { transaction } = ledger;
  const [failed] =
    delivery.status === "FAILED"
      ? await transaction.query<{ body: Uint8Array }>("SELECT body FROM qwh_payloads WHERE id = ?", delivery.id)
      : [];
  ledger.changeDelivery(delivery, await link(ledger, task, delivery, failed?.body));
  const context = await ledger.contextOf(task);
  if (context !== null) {
    await transaction.query("UPDATE qwh_payloads SET context = ? WHERE id = ?", context, delivery.id);
  }
}

/** A member goes by its completed delivery if it has one. Any other that is linked to it only shares its context. */
async function link(
  ledger: Ledger,
  task: TaskRow,
  delivery: DeliveryRow,
  body: Uint8Array | undefined,
): Promise<Partial<DeliveryRow>> {
  const completed = delivery.status === "COMPLETED";
  const isItsTask = task.task_id === null || task.task_id === delivery.task_id;
  if (task.outcome !== "completed" && (completed || isItsTask)) {
    await withdrawStandIn(ledger, task);
    ledger.changeTask(task, {
      ...answeredBy(delivery, completed ? "completed" : "failed"),
      task_id: delivery.task_id,
      task_hash: delivery.task_hash,
      task_type: task.task_type || delivery.task_type,
      reason: completed || !body ? null : toReason(taskError(parseJson(body) as FailedPayload)),
    });
  }
  if (delivery.batch_id === null) ledger.addToBatch(task.batch_id, "credits", delivery.credits ?? 0);
  return { batch_id: task.batch_id, member_id: task.id };
}

/** A real result has come, so its stand-in must not run again, nor commit the writes of an attempt under way. */
async function withdrawStandIn(ledger: Ledger, { outcome, delivery_id: id }: TaskRow): Promise<void> {
  if (id === null || (outcome !== "missing" && outcome !== "rejected")) return;
  await ledger.deliveries.load([id]);
  const row = ledger.deliveries.get(id);
  if (row?.source === "inbox" && (row.state === "pending" || row.state === "running")) {
    ledger.changeDelivery(row, { ...ended("discarded", ledger.now), token: null });
  }
}

/** Ends a task that has no result with a FAILED delivery of our own, so that it reaches `onFailed` like any other. */
export async function standIn(
  ledger: Ledger,
  task: TaskRow,
  outcome: "missing" | "rejected",
  error: TaskError,
): Promise<void> {
  const taskId = task.task_id ?? `${outcome}:${randomUUID()}`;
  const payload: FailedPayload = {
    task: { id: taskId, status: "FAILED", taskType: task.task_type || null, idempotencyKey: task.key },
    credits: null,
    response: { error },
  };
  const [id] = (await ledger.storeBodies([Buffer.from(JSON.stringify(payload))])) as [number];
  const row = blankDelivery(id, "inbox", taskId, ledger.now);
  row.status = "FAILED";
  row.callback = "failed";
  row.task_type = task.task_type;
  row.key = task.key;
  row.batch_id = task.batch_id;
  row.member_id = task.id;
  Object.assign(row, dueAt(row, ledger.now));
  ledger.addDelivery(row, await ledger.contextOf(task));
  // A missing task stays in line to be polled: its result may only be late.
  const queue = outcome === "missing" && task.queue !== "send" ? task.queue : null;
  ledger.changeTask(task, { ...answeredBy(row, outcome), queue, reason: toReason(error) });
}

function answeredBy(delivery: DeliveryRow, outcome: TaskRow["outcome"]): Partial<TaskRow> {
  return { outcome, delivery_id: delivery.id, state: "open", queue: null, deadline_at: null };
}

function toReason({ code, message }: TaskError): string {
  return JSON.stringify({
    code: code?.slice(0, MAX_REASON_LENGTH) ?? null,
    message: message.slice(0, MAX_REASON_LENGTH),
  });
}
