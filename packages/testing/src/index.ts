export { deliver } from "./deliver.ts";
export { completedDelivery, type DeliveryOverrides, failedDelivery } from "./payloads.ts";
