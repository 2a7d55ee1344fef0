import express from "express";
import { createInbox } from "querying-webhooks";
import { webhookHandler } from "querying-webhooks/express";
import { postgresStore } from "querying-webhooks/postgres";
import { completedDelivery, deliver } from "querying-webhooks/testing";

const inbox = createInbox<{ customer: string }>({
  database: postgresStore({ connectionString: process.env.DATABASE_URL }),
  onCompleted: ({ response }, run) => [response.text?.length, run.context?.customer.length],
});
express().use("/hooks", webhookHandler(inbox));

// @ts-expect-error The context's type reaches this entry too.
deliver(inbox, completedDelivery(), { context: { customer: 1 } });
