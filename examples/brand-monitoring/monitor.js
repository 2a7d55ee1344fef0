// Asks several engines the same questions, keeps each answer in a table, and prints one digest for the run.
import Database from "better-sqlite3";
import { webhookHandler } from "querying-webhooks/express";

const ENGINES = ["CHATGPT", "PERPLEXITY", "GEMINI", "GOOGLE"];

export function createMonitor({ database, provider }) {
  const db = new Database(database, { timeout: 5000 });
  db.exec("CREATE TABLE IF NOT EXISTS answers (run TEXT, engine TEXT, prompt TEXT, text TEXT, mentions INTEGER)");

  const webhooks = webhookHandler({
    database,
    provider,

    // The payload names neither the brand nor the prompt. The context does.
    onCompleted({ response }, run) {
      const { brand, engine, prompt } = run.context;
      const text = response.text ?? response.aioverview?.text ?? "";
      const mentions = Number(text.toLowerCase().includes(brand.toLowerCase()));
      run.write("INSERT INTO answers VALUES (?, ?, ?, ?, ?)", [run.batchId, engine, prompt, text, mentions]);
    },

    onFailed({ error }, { context }) {
      console.log(`No answer from ${context.engine} to "${context.prompt}": ${error.code}`);
    },

    // Every row of the run has been committed by now.
    onBatchSettled({ id, context, completed, total }) {
      const sql = "SELECT engine, sum(mentions) AS hits, count(*) AS asked FROM answers WHERE run = ? GROUP BY engine";
      console.log(`Digest for ${context.brand}: ${completed} of ${total} questions answered`);
      for (const { engine, hits, asked } of db.prepare(sql).all(id)) {
        console.log(`  ${engine.padEnd(10)} named it in ${hits} of ${asked}`);
      }
    },
  });

  return {
    webhooks,

    /** The id holds the day, so a second call on the same day sends nothing and costs nothing. */
    startRun(brand, prompts) {
      const tasks = prompts.flatMap((prompt) =>
        ENGINES.map((engine) => ({ taskType: engine, payload: { prompt }, context: { brand, engine, prompt } })),
      );
      const batchId = `${brand}:${new Date().toISOString().slice(0, 10)}`;
      return webhooks.inbox.submit(tasks, { batchId, context: { brand } });
    },

    async close() {
      await webhooks.inbox.close();
      db.close();
    },
  };
}
