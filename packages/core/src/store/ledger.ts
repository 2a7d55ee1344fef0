import type { Database, GroupWrites, Locks, Transaction } from "./database.ts";
import type { BatchRow, DeliveryRow, TaskRow, TaskState } from "./rows.ts";
import { Table } from "./table.ts";
import { Totals } from "./totals.ts";
import { blankDelivery, dueAt, taskStateFor } from "./transitions.ts";
import { toBatch } from "./views/batch.ts";

export interface PayloadRow {
  id: number;
  context: string | null;
  body: Uint8Array;
}

type BatchChanges = Partial<Record<TaskState | "credits", number>>;

/**
 * One transaction's changes. Operations change rows only through it, and it carries each change to what depends on
 * it: a delivery moves its task, a task moves its batch, a batch with nothing open settles, and the totals follow.
 */
export class Ledger {
  readonly transaction: Transaction;
  /** The database's clock, read once the transaction has its locks. */
  now = 0;
  readonly deliveries: Table<DeliveryRow>;
  readonly tasks: Table<TaskRow>;
  readonly batches: Table<BatchRow>;
  readonly payloads: Table<PayloadRow>;
  readonly totals = new Totals();
  /** Every delivery that was added or changed. */
  readonly touched = new Set<DeliveryRow>();
  readonly #batchChanges = new Map<string, BatchChanges>();
  readonly #batchContexts = new Map<string, string | null>();

  /** Runs `work` in one transaction, and saves what it changed. */
  static write<Result>(database: Database, locks: Locks, work: (ledger: Ledger) => Promise<Result>): Promise<Result> {
    return Ledger.open(database, locks, (ledger) => ledger.readClock().then(() => work(ledger)));
  }

  /** Like `write`, after a callback's `writes`. `work` calls `readClock` itself, beside its first queries. */
  static open<Result>(
    database: Database,
    locks: Locks,
    work: (ledger: Ledger) => Promise<Result>,
    writes?: GroupWrites,
  ): Promise<Result> {
    const workAndSave = async (transaction: Transaction): Promise<Result> => {
      const ledger = new Ledger(transaction);
      const result = await work(ledger);
      await ledger.save();
      await ledger.totals.save(transaction, ledger.now);
      return result;
    };
    return database.write(locks, workAndSave, writes);
  }

  private constructor(transaction: Transaction) {
    this.transaction = transaction;
    this.deliveries = new Table(transaction, "qwh_deliveries");
    this.tasks = new Table(transaction, "qwh_tasks");
    this.batches = new Table(transaction, "qwh_batches");
    this.payloads = new Table(transaction, "qwh_payloads");
  }

  async readClock(): Promise<void> {
    this.now = await this.transaction.clock();
  }

  /** The first half of storing deliveries. Each id must go on to `addDelivery`, or its body be deleted. */
  async storeBodies(bodies: readonly Uint8Array[]): Promise<number[]> {
    const ids = bodies.length > 0 ? await this.transaction.storeBodies(bodies) : [];
    for (const [position, id] of ids.entries()) {
      this.payloads.remember({ id, context: null, body: bodies[position] as Uint8Array });
    }
    return ids;
  }

  addDelivery(row: DeliveryRow, context: string | null): void {
    this.deliveries.add(row);
    if (context !== null) this.payloads.change(this.payloads.get(row.id) as PayloadRow, { context });
    this.totals.count(row, 1);
    this.touched.add(row);
  }

  changeDelivery(row: DeliveryRow, changes: Partial<DeliveryRow>): void {
    this.totals.count(row, -1);
    this.deliveries.change(row, changes);
    this.totals.count(row, 1);
    this.touched.add(row);
  }

  async deleteDeliveries(rows: readonly DeliveryRow[]): Promise<void> {
    for (const row of rows) this.totals.count(row, -1);
    await this.deliveries.delete(rows);
    await this.payloads.delete(rows);
  }

  addTask(row: TaskRow): void {
    this.tasks.add(row);
    this.#countTask(row, 1);
  }

  changeTask(row: TaskRow, changes: Partial<TaskRow>): void {
    this.#countTask(row, -1);
    this.tasks.change(row, changes);
    this.#countTask(row, 1);
  }

  addToBatch(batchId: string, counter: keyof BatchChanges, amount: number): void {
    const changes = this.#batchChanges.get(batchId) ?? {};
    changes[counter] = (changes[counter] ?? 0) + amount;
    this.#batchChanges.set(batchId, changes);
  }

  /** The context that a task's callback gets: its own, else its batch's. */
  async contextOf(task: TaskRow): Promise<string | null> {
    return task.context ?? this.#batchContext(task.batch_id);
  }

  /** Carries the changes so far to tasks and batches. That can add a batch's notice to `touched`. */
  async propagate(): Promise<void> {
    await this.#moveTasks();
    await this.#moveBatches();
  }

  /** Writes the changes so far, so that later queries see them. */
  async save(): Promise<void> {
    await this.propagate();
    for (const table of [this.deliveries, this.payloads, this.tasks, this.batches]) await table.save();
  }

  #countTask(row: TaskRow, change: 1 | -1): void {
    this.addToBatch(row.batch_id, row.state, change);
    if (row.state === "open") this.totals.add("openTasks", change);
    if (row.queue === "send") this.totals.add("unsentTasks", change);
  }

  async #moveTasks(): Promise<void> {
    const tracked = [...this.touched].filter((row) => row.member_id !== null);
    await this.tasks.load(tracked.map((row) => row.member_id as number));
    for (const delivery of tracked) {
      const task = this.tasks.get(delivery.member_id as number);
      if (task?.delivery_id !== delivery.id) continue;
      const state = taskStateFor(delivery, task);
      if (state !== task.state) this.changeTask(task, { state });
    }
  }

  async #moveBatches(): Promise<void> {
    const moved = [...this.#batchChanges].filter(([, changes]) => Object.values(changes).some(Boolean));
    this.#batchChanges.clear();
    await this.batches.load(moved.map(([id]) => id));
    for (const [id, changes] of moved) {
      const batch = this.batches.get(id);
      if (!batch) continue;
      for (const [counter, change] of Object.entries(changes) as [keyof BatchChanges, number][]) {
        this.batches.change(batch, { [counter]: batch[counter] + change });
      }
      await this.settleIfOver(batch);
    }
  }

  /** `onBatchSettled` runs from a delivery of its own, so it is retried, shown and replayed like any other. */
  async settleIfOver(batch: BatchRow): Promise<void> {
    if (batch.settled_at !== null || batch.open > 0) return;
    this.batches.change(batch, { settled_at: this.now });
    const context = await this.#batchContext(batch.id);
    const [id] = (await this.storeBodies([Buffer.from(JSON.stringify(toBatch(batch, context)))])) as [number];
    this.batches.change(batch, { notice_id: id });
    const notice = blankDelivery(id, "batch", `batch:${batch.id}`, this.now);
    notice.status = "SETTLED";
    notice.batch_id = batch.id;
    notice.callback = batch.watched ? "batch" : "unwatched";
    Object.assign(notice, dueAt(notice, this.now));
    this.addDelivery(notice, context);
  }

  async #batchContext(batchId: string): Promise<string | null> {
    if (!this.#batchContexts.has(batchId)) {
      const sql = "SELECT context FROM qwh_batch_contexts WHERE id = ?";
      const [row] = await this.transaction.query<{ context: string }>(sql, batchId);
      this.#batchContexts.set(batchId, row?.context ?? null);
    }
    return this.#batchContexts.get(batchId) ?? null;
  }
}
