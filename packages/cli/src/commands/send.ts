import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { completedDelivery, failedDelivery } from "@querying-webhooks/testing";
import { Command, Option } from "commander";
import { type JsonOption, jsonOption } from "../options/shared.ts";
import { parseHttpUrl, parseText } from "../options/values.ts";
import { post } from "../post.ts";
import { line, print, printJson, printNote, styled } from "../terminal/output.ts";
import { withProgress } from "../terminal/progress.ts";

interface Options extends JsonOption {
  failed?: boolean;
  type?: string;
  file?: string;
}

export const send: Command = new Command("send")
  .description("post a sample delivery, or a file, to a handler")
  .argument("<url>", "the whole URL, with the secret, as the url command prints it", parseHttpUrl)
  .option("--failed", "send a failed task, in place of a completed one")
  .option("--type <type>", "the sample's engine, such as CHATGPT", parseText)
  .addOption(new Option("--file <path>", "send this file as it is, or stdin for -").conflicts(["failed", "type"]))
  .addOption(jsonOption())
  .action(async (url: string, options: Options) => {
    const { body: payload, taskId } = await prepare(options);
    const { status, statusLine, body } = await withProgress("Waiting for the answer", () => post(url, payload));
    const ok = status >= 200 && status < 300;

    if (options.json) await printJson({ ok, status, body, taskId });
    else await print([line(styled(ok ? "green" : "red", statusLine)), ...body.split(/\r?\n/).filter(Boolean)]);
    if (!ok) {
      const hint = status === 404 ? "\nDoes the URL end with the secret? The url command prints it." : "";
      throw new Error(`The answer was ${statusLine}, which does not acknowledge the delivery.${hint}`);
    }
    if (taskId && !options.json) printNote(`Sent task ${taskId}.`);
  });

async function prepare({ failed, type, file }: Options): Promise<{ body: string | Buffer; taskId?: string }> {
  if (file !== undefined) return { body: await (file === "-" ? buffer(process.stdin) : readFile(file)) };
  const overrides = { task: type ? { taskType: type } : {} };
  const sample = failed ? failedDelivery(overrides) : completedDelivery(overrides);
  return { body: JSON.stringify(sample), taskId: sample.task.id };
}
