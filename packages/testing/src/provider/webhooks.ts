import { request as httpRequest, type OutgoingHttpHeaders } from "node:http";
import { request as httpsRequest } from "node:https";
import type { SimulatedTask } from "./account.ts";
import type { Luck } from "./luck.ts";
import type { Settings } from "./options.ts";
import type { Timeline } from "./timeline.ts";

const MINUTES_BEFORE_ATTEMPT = [0, 2, 4, 8, 16];
/** Not scaled: the receiver runs in real time. */
const ANSWER_TIMEOUT_MS = 30_000;
const HEADERS: OutgoingHttpHeaders = { "content-type": "application/json" };

/** Posts results on the provider's schedule, with the faults that the settings ask for. */
export class Webhooks {
  readonly #settings: Settings;
  readonly #timeline: Timeline;
  readonly #waitingToBeOvertaken: (() => void)[] = [];

  constructor(settings: Settings, timeline: Timeline) {
    this.#settings = settings;
    this.#timeline = timeline;
  }

  async send(task: SimulatedTask, url: string, body: string, luck: Luck): Promise<void> {
    const { dropRate, delayRate, reorderRate, repeatRate, delayMs, speed } = this.#settings;
    if (luck("drop") < dropRate) return;
    if (luck("delay") < delayRate) await this.#timeline.sleep(delayMs);
    if (luck("reorder") < reorderRate) {
      const overtaken = new Promise<void>((resolve) => this.#waitingToBeOvertaken.push(resolve));
      await Promise.race([overtaken, this.#timeline.sleep(delayMs)]);
    }
    for (const minutes of MINUTES_BEFORE_ATTEMPT) {
      await this.#timeline.sleep((minutes * 60_000) / speed);
      task.acknowledged = await this.#attempt(task, url, body);
      for (const release of this.#waitingToBeOvertaken.splice(0)) release();
      if (task.acknowledged) break;
    }
    if (task.acknowledged && luck("repeat") < repeatRate) await this.#attempt(task, url, body);
  }

  #attempt(task: SimulatedTask, url: string, body: string): Promise<boolean> {
    task.webhookAttempts++;
    const request = url.startsWith("https:") ? httpsRequest : httpRequest;
    const options = { method: "POST", headers: HEADERS, timeout: ANSWER_TIMEOUT_MS, signal: this.#timeline.signal };
    return new Promise((resolve) => {
      // A connection of its own, so that none is left to keep the receiver from closing.
      const outgoing = request(url, { ...options, agent: false }, (reply) => {
        resolve(Math.floor(Number(reply.statusCode) / 100) === 2);
        reply.resume();
      });
      outgoing.on("timeout", () => outgoing.destroy());
      outgoing.on("error", () => resolve(false));
      outgoing.end(body);
    });
  }
}
