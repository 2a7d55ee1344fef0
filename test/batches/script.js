// A script with no server, which submits three tasks and has nothing else to keep it alive.
import { createInbox } from "querying-webhooks";

const { provider, ending } = JSON.parse(process.argv[2]);
const inbox = createInbox({ database: ":memory:", provider, onCompleted() {} });
const tasks = ["a", "b", "c"].map((prompt) => ({ taskType: "CHATGPT", payload: { prompt } }));
const { batchId } = await inbox.submit(tasks);

if (ending === "wait") console.log((await inbox.waitForBatch(batchId)).completed);
if (ending === "close") await inbox.close();
