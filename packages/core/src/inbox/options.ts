import type { EngineResponse } from "../payload/payload.ts";
import type { Callbacks } from "../process/callbacks.ts";
import type { RetryOptions } from "../process/retry.ts";
import type { Verify } from "../receive/receiver.ts";
import type { StoreFactory } from "../store/store.ts";
import type { Logger } from "../support/log.ts";

/** How to reach the provider, for `submit` and for recovering lost webhooks. */
export interface ProviderOptions {
  /** Sent only to `baseUrl`. It is never logged or stored. */
  apiKey: string;
  /** Default: `https://api.querying.ai`. */
  baseUrl?: string | undefined;
  /** The mount's public URL, without the secret. Leave it out, and polling alone fetches every result. */
  webhookUrl?: string | undefined;
  /** How long a task may go without a webhook before it is polled. Default: 5 minutes. */
  pollAfterMs?: number;
}

export interface InboxOptions<Context = unknown, Response = EngineResponse> extends Callbacks<Context, Response> {
  /**
   * A SQLite path, `":memory:"` for tests, or `postgresStore(...)`. In a container, the file needs a volume.
   * Default: `QUERYING_WEBHOOKS_DB`, else `data/querying-webhooks.db` outside production.
   */
  database?: string | StoreFactory | undefined;
  /**
   * The last segment of the webhook's path: 16 or more URL-safe characters. Give an array to rotate; the first goes
   * into new URLs. `false` lets anyone who can reach the mount point deliver.
   * Default: `QUERYING_WEBHOOKS_SECRET`, else, outside production, one that is generated once and stored.
   */
  secret?: string | readonly string[] | false | undefined;
  /** A further check of each request, such as `cloroSignature(...)`. False gives 401, and a throw gives 503. */
  verify?: Verify | undefined;
  /** A larger body, counted after decompression, gets 413. Default: 16 MiB. */
  maxBodyBytes?: number;
  /**
   * A completed task holds its idempotency key against tasks created this close to it. Keep it below the gap between
   * two runs that share keys. `Infinity` holds a key for good. Default: 12 hours.
   */
  keyWindowMs?: number;
  /** Callbacks that run at once in this process. Default: 10. */
  concurrency?: number;
  /** After this long an attempt's signal aborts, and the attempt has failed. Default: 5 minutes. */
  timeoutMs?: number;
  retry?: RetryOptions;
  /** How long a `done` delivery keeps its payload, and so can be replayed. Default: 7 days. */
  retentionMs?: number;
  /** Default: the console, for warnings and errors. */
  logger?: Logger;
  provider?: ProviderOptions | undefined;
  /**
   * Set it to false on a serverless host: nothing opens until first use, and no timer runs. Callbacks then run under
   * `waitUntil` and in `tick()`. Default: true.
   */
  background?: boolean;
}
