import { randomUUID } from "node:crypto";
import { DAY_MS } from "@querying-webhooks/core/internal";
import { madeUpAnswer, priceOf, type TaskRequest } from "./answers.ts";
import { type Luck, luckOf } from "./luck.ts";
import type { Settings } from "./options.ts";
import type { Timeline } from "./timeline.ts";
import { Webhooks } from "./webhooks.ts";

/** A task that the simulator accepted, and what has become of it so far. */
export interface SimulatedTask extends TaskRequest {
  id: string;
  status: "QUEUED" | "PROCESSING" | "COMPLETED" | "FAILED";
  createdAt: string;
  /** 0 until the task has completed. */
  creditsCharged: number;
  /** The engine's answer, or `{ error }`, once the task has ended. */
  response?: unknown;
  /** How often it was polled. */
  polls: number;
  /** How often its webhook was posted. */
  webhookAttempts: number;
  /** Whether one of those got a 2xx. */
  acknowledged: boolean;
}

/** The fields that every reply and webhook has under `task`. */
export function headerOf({ id, taskType, status, priority = 1, createdAt, idempotencyKey }: SimulatedTask): object {
  return { id, taskType, status, priority, createdAt, idempotencyKey };
}

export function billOf(task: SimulatedTask): object {
  return { creditsToCharge: priceOf(task), creditsCharged: task.creditsCharged };
}

/** One customer's tasks, from creation to webhook. */
export class Account {
  readonly tasks = new Map<string, SimulatedTask>();
  readonly #byKey = new Map<string, SimulatedTask>();
  readonly #settings: Settings;
  readonly #timeline: Timeline;
  readonly #webhooks: Webhooks;
  unfinished = 0;

  constructor(settings: Settings, timeline: Timeline) {
    this.#settings = settings;
    this.#timeline = timeline;
    this.#webhooks = new Webhooks(settings, timeline);
  }

  find(id: string): SimulatedTask | undefined {
    return this.#unlessExpired(this.tasks.get(id));
  }

  holderOf(key: string): SimulatedTask | undefined {
    const task = this.#unlessExpired(this.#byKey.get(key));
    return task?.status === "FAILED" ? undefined : task;
  }

  /** Takes the price from the balance at once, and gives it back if the task fails. */
  create(request: TaskRequest): SimulatedTask {
    const task: SimulatedTask = {
      ...request,
      idempotencyKey: request.idempotencyKey || (this.#settings.dialect === "cloro" ? null : undefined),
      id: randomUUID(),
      status: "QUEUED",
      createdAt: new Date().toISOString(),
      creditsCharged: 0,
      polls: 0,
      webhookAttempts: 0,
      acknowledged: false,
    };
    this.tasks.set(task.id, task);
    if (task.idempotencyKey) this.#byKey.set(task.idempotencyKey, task);
    this.#settings.credits -= priceOf(task);
    this.unfinished++;
    this.#timeline.start(() => this.#run(task, luckOf(this.#settings.seed, `task ${this.tasks.size}`)));
    return task;
  }

  async #run(task: SimulatedTask, luck: Luck): Promise<void> {
    const durationMs = this.#settings.taskMs * (0.5 + luck("duration"));
    await this.#timeline.sleep(durationMs / 2);
    task.status = "PROCESSING";
    await this.#timeline.sleep(durationMs / 2);
    await this.#finish(task, luck);
    this.unfinished--;
    if (!task.webhook) return;
    const body = JSON.stringify({ task: headerOf(task), credits: billOf(task), response: task.response });
    await this.#webhooks.send(task, task.webhook.url, body, luck);
  }

  async #finish(task: SimulatedTask, luck: Luck): Promise<void> {
    const { failRate, respond } = this.#settings;
    if (luck("fail") < failRate) return this.#fail(task, "ENGINE_TIMEOUT", "The engine gave no answer in time.");
    try {
      task.response = respond ? await respond(task) : madeUpAnswer(task, luck);
      task.status = "COMPLETED";
      task.creditsCharged = priceOf(task);
    } catch (error) {
      this.#fail(task, "ENGINE_ERROR", error instanceof Error ? error.message : String(error));
    }
  }

  #fail(task: SimulatedTask, code: string, message: string): void {
    task.response = { error: this.#settings.dialect === "cloro" ? { code, message } : `${code}: ${message}` };
    task.status = "FAILED";
    this.#settings.credits += priceOf(task);
  }

  #unlessExpired(task: SimulatedTask | undefined): SimulatedTask | undefined {
    return task && (Date.now() - Date.parse(task.createdAt)) * this.#settings.speed < DAY_MS ? task : undefined;
  }
}
