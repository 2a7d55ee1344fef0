export { createInbox } from "./inbox/create-inbox.ts";
export type { BatchReceipt, DeliveryFilter, Inbox, Paging, Selector, TickCounts } from "./inbox/inbox.ts";
export type { InboxOptions, ProviderOptions } from "./inbox/options.ts";
export type {
  CompletedPayload,
  Credits,
  EngineResponse,
  FailedPayload,
  Payload,
  Source,
  Task,
} from "./payload/payload.ts";
export type { TaskError } from "./payload/task-error.ts";
export type { FailedTask, Run } from "./process/callbacks.ts";
export { PermanentError } from "./process/permanent-error.ts";
export type { RetryOptions } from "./process/retry.ts";
export type { BatchOptions, TaskToSubmit, TaskToTrack } from "./provider/new-batch.ts";
export type { Polled } from "./provider/poller.ts";
export { cloroSignature } from "./receive/cloro-signature.ts";
export type { Verify, VerifyRequest } from "./receive/receiver.ts";
export type { Activity, Stats } from "./store/operations/stats.ts";
export type { State, TaskState } from "./store/rows.ts";
export type { StoreFactory } from "./store/store.ts";
export type { AttemptError } from "./store/transitions.ts";
export type { Batch, BatchTask } from "./store/views/batch.ts";
export type { Delivery, DeliverySummary } from "./store/views/delivery.ts";
export type { Page } from "./store/views/values.ts";
export type { Logger } from "./support/log.ts";
