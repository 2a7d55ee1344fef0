import type { Meta } from "../store/meta.ts";
import { inboxOn } from "./create-inbox.ts";
import type { Inbox } from "./inbox.ts";
import type { InboxOptions } from "./options.ts";
import { Runtime } from "./runtime.ts";
import { toSettings } from "./settings.ts";

export interface VisitOptions extends Pick<InboxOptions, "database" | "logger"> {
  /** For `reconcile`. It goes to `baseUrl`, else to the base URL that the app last used, and never to a default. */
  apiKey?: string;
  baseUrl?: string;
}

export interface Visit {
  inbox: Inbox;
  storeId: string | undefined;
  /** Where `reconcile` polls. Undefined if the app has never had a provider. */
  baseUrl: string | undefined;
}

/**
 * Opens an app's inbox for a tool that does not know the app's options. It never creates or migrates the database,
 * generates a secret, prunes, submits or claims, and `reconcile` polls every task that awaits a result.
 */
export async function visitInbox({ apiKey, baseUrl: givenUrl, ...options }: VisitOptions): Promise<Visit> {
  const visitor = (more: InboxOptions): Runtime =>
    new Runtime({ ...toSettings({ ...options, ...more, background: false }), unfit: undefined }, true);
  const open = (runtime: Runtime): Promise<Meta> =>
    runtime.open().catch(async (error) => {
      await runtime.store.close();
      throw error;
    });

  let runtime = visitor({});
  const { storeId, app } = await open(runtime);
  const baseUrl = givenUrl ?? app?.baseUrl;
  if (apiKey && baseUrl) {
    await runtime.store.close();
    const keyWindowMs = app && (app.keyWindowMs ?? Number.POSITIVE_INFINITY);
    runtime = visitor({ keyWindowMs, provider: { apiKey, baseUrl, pollAfterMs: 0 } });
    await open(runtime);
  }
  return { inbox: inboxOn(runtime), storeId, baseUrl };
}
