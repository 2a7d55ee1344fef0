import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { Account, type SimulatedTask } from "./account.ts";
import { poll, type Reply, refusal, submit, tryLater } from "./api.ts";
import { type Luck, luckOf } from "./luck.ts";
import { type ProviderConditions, type StartProviderOptions, toConditions, toSettings } from "./options.ts";
import { Timeline } from "./timeline.ts";

/** The requests that have reached the simulator. */
export interface RequestCounts {
  submits: number;
  polls: number;
  /** Those that got an error, a 409 included. */
  refused: number;
  /** Those whose reply was cut. */
  cut: number;
}

/** A running simulator. Its fields are live. */
export interface SimulatedProvider {
  /** Such as `http://127.0.0.1:41234`. */
  readonly url: string;
  /** The same as `url`, under the name that the inbox's `provider` option uses. */
  readonly baseUrl: string;
  /** A key that it accepts. */
  readonly apiKey: string;
  /** Every task that it accepted, oldest first, with what each was charged. */
  readonly tasks: readonly Readonly<SimulatedTask>[];
  /** The sum over `tasks`. */
  readonly creditsCharged: number;
  readonly requests: Readonly<RequestCounts>;
  /** Changes conditions from now on: `update({ credits: 500 })` mends an empty account. */
  update(conditions: ProviderConditions): void;
  /** Resolves when every accepted task has ended, and its webhook is acknowledged or given up. */
  idle(): Promise<void>;
  /** Stops listening, and abandons the tasks and webhooks under way. */
  close(): Promise<void>;
}

const TASK_PATH = /^\/v1\/async\/task(?:\/([^/?]+))?(?:\?|$)/;

/**
 * Starts a stand-in for querying.ai on 127.0.0.1. It takes tasks, answers polls and posts webhooks, with seeded faults.
 *
 * @example
 * const provider = await startProvider({ dropRate: 0.2 });
 * const inbox = createInbox({ provider: { apiKey: provider.apiKey, baseUrl: provider.url }, onCompleted });
 */
export async function startProvider(options: StartProviderOptions = {}): Promise<SimulatedProvider> {
  const settings = toSettings(options);
  const timeline = new Timeline();
  const account = new Account(settings, timeline);
  const requests: RequestCounts = { submits: 0, polls: 0, refused: 0, cut: 0 };

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await json(request).catch(() => undefined);
    const [path, id] = TASK_PATH.exec(request.url as string) ?? [];
    if (!path || request.method !== (id ? "GET" : "POST")) {
      return write(response, refusal(404, "RESOURCE_NOT_FOUND", "There is no such route."), false);
    }
    const luck = luckOf(settings.seed, id ? `poll ${++requests.polls}` : `submit ${++requests.submits}`);
    const reply = turnAway(request, luck) ?? (id ? poll(account, settings, id) : submit(account, settings, body));
    const isCut = luck("cut") < settings.cutRate;
    if (reply.status >= 400) requests.refused++;
    if (isCut) requests.cut++;
    write(response, reply, isCut);
  }

  function turnAway({ headers }: IncomingMessage, luck: Luck): Reply | undefined {
    if (luck("outage") < settings.outageRate) return tryLater(settings, 503, "SERVICE_UNAVAILABLE", "Try again soon.");
    const key = /^Bearer (.+)$/.exec(headers.authorization ?? "")?.[1];
    if (!key || key !== (settings.apiKey ?? key)) return refusal(401, "UNAUTHORIZED", "The API key is not valid.");
  }

  const server = createServer(serve).listen(settings.port, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    url,
    baseUrl: url,
    requests,
    get apiKey() {
      return settings.apiKey ?? "simulated-api-key";
    },
    get tasks() {
      return [...account.tasks.values()];
    },
    get creditsCharged() {
      return [...account.tasks.values()].reduce((sum, task) => sum + task.creditsCharged, 0);
    },
    update(conditions) {
      Object.assign(settings, toConditions(conditions));
    },
    idle: () => timeline.idle(),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      timeline.stop();
      await closed;
    },
  };
}

function write(response: ServerResponse, { status, headers, body }: Reply, isCut: boolean): void {
  const bytes = Buffer.from(JSON.stringify(body));
  response.writeHead(status, { ...headers, "content-type": "application/json", "content-length": bytes.length });
  if (isCut) response.write(bytes.subarray(0, bytes.length / 2), () => response.destroy());
  else response.end(bytes);
}
