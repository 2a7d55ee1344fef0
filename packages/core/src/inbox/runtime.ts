import { Processor } from "../process/processor.ts";
import { ProviderClient } from "../provider/client.ts";
import { Courier } from "../provider/courier.ts";
import { Poller, pollSchedule } from "../provider/poller.ts";
import { Sender } from "../provider/sender.ts";
import { Receiver } from "../receive/receiver.ts";
import { generateSecret, Secrets } from "../receive/secrets.ts";
import { WrongSecrets } from "../receive/wrong-secrets.ts";
import { sqliteStore } from "../sqlite/sqlite-store.ts";
import type { Meta } from "../store/meta.ts";
import { bindOperations, type Store } from "../store/store.ts";
import { Log } from "../support/log.ts";
import { untilSuccess } from "../support/until-success.ts";
import type { Settings } from "./settings.ts";

/** Anything shorter is no real key, and would turn up in ordinary text. */
const MIN_REDACTED_LENGTH = 8;

/** The parts of one inbox, wired together. Making it touches neither the disk nor the network. */
export class Runtime {
  readonly settings: Settings;
  readonly log: Log;
  readonly store: Store;
  /** Why the inbox cannot be used, where `background: false` has put off saying so. */
  readonly unusable: unknown;
  readonly secrets: Secrets;
  readonly wrongSecrets: WrongSecrets;
  readonly receiver: Receiver;
  readonly processor: Processor;
  readonly courier: Courier | undefined;
  readonly #isVisitor: boolean;

  /** A visitor, such as the command line, stores nothing of its own in the app's database. */
  constructor(settings: Settings, isVisitor: boolean) {
    this.settings = settings;
    this.#isVisitor = isVisitor;
    this.secrets = new Secrets(settings.secrets);
    this.log = new Log(settings.logger, this.redact);
    try {
      if (settings.unfit) throw settings.unfit;
      const { database } = settings;
      const storeSettings = { mayMigrate: !isVisitor };
      this.store =
        typeof database === "string"
          ? sqliteStore(database, storeSettings, (error) => this.log.fault(error))
          : database.createStore(storeSettings);
    } catch (error) {
      // A serverless app is loaded at build time too, when it has no settings.
      if (settings.background) throw error;
      this.unusable = error;
      this.store = unusableStore(error);
    }

    this.wrongSecrets = new WrongSecrets(this.store, this.log);
    this.processor = new Processor(settings, this.store, this.log, this.redact);
    this.receiver = new Receiver({
      secrets: this.secrets,
      verify: settings.verify,
      maxBodyBytes: settings.maxBodyBytes,
      log: this.log,
      open: async () => (await this.open()).storeId as string,
      admit: (parsed) => this.processor.admit(parsed),
      onWrongSecret: () => this.wrongSecrets.count(),
    });
    this.courier = settings.provider && this.#createCourier(settings.provider);
  }

  /** Takes the webhook's secrets and the API key out of text that is about to be logged, stored or shown. */
  readonly redact = (text: string): string =>
    [...this.secrets.all, this.settings.provider?.apiKey ?? ""]
      .filter((secret) => secret.length >= MIN_REDACTED_LENGTH)
      .reduce((clean, secret) => clean.replaceAll(secret, "[redacted]"), text);

  /** Opens the store and learns the stored secret. After a failure, the next call tries again. */
  readonly open: () => Promise<Meta> = untilSuccess(() => this.#introduce());

  async url(base: string): Promise<string> {
    if (this.unusable || this.secrets.isPending) await this.open();
    if (this.secrets.isPending) {
      throw new Error("No secret is set or stored. Set QUERYING_WEBHOOKS_SECRET to the app's secret.");
    }
    return this.secrets.urlUnder(base);
  }

  async #introduce(): Promise<Meta> {
    const { provider, keyWindowMs, onCompleted, secrets } = this.settings;
    const meta = await (this.#isVisitor
      ? this.store.meta()
      : this.store.introduce({
          secret: this.secrets.isPending ? generateSecret() : undefined,
          isSecretReplaced: onCompleted && secrets !== undefined,
          app: provider && {
            baseUrl: provider.baseUrl,
            keyWindowMs: Number.isFinite(keyWindowMs) ? keyWindowMs : null,
          },
        }));
    const isStale = this.#isVisitor && meta.isSecretReplaced;
    if (this.secrets.isPending && meta.secret && !isStale) this.secrets.learn([meta.secret]);
    return meta;
  }

  #createCourier({ apiKey, baseUrl, webhookUrl, pollAfterMs }: NonNullable<Settings["provider"]>): Courier {
    const { store, log } = this;
    const client = new ProviderClient(baseUrl, apiKey, this.redact);
    const sender = new Sender(store, client, log, async () => webhookUrl && this.url(webhookUrl));
    const schedule = pollSchedule(pollAfterMs, webhookUrl !== undefined);
    return new Courier(
      store,
      sender,
      new Poller(store, client, log, schedule, (parsed) => this.processor.admit(parsed)),
    );
  }
}

function unusableStore(error: unknown): Store {
  const fail = (): Promise<never> => Promise.reject(error);
  return { ...bindOperations(fail), isConcurrent: false, backup: fail, close: async () => {} };
}
