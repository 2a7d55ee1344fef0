export { type WebhookHandler, webhookHandler } from "./webhook-handler.ts";
