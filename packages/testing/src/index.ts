export { deliver } from "./deliver.ts";
export { completedDelivery, type DeliveryOverrides, failedDelivery } from "./payloads.ts";
export type { SimulatedTask } from "./provider/account.ts";
export type { TaskRequest } from "./provider/answers.ts";
export type { ProviderConditions, StartProviderOptions } from "./provider/options.ts";
export { type RequestCounts, type SimulatedProvider, startProvider } from "./provider/start-provider.ts";
