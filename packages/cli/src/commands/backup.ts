import { existsSync, rmSync } from "node:fs";
import { mkdtemp, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Inbox } from "@querying-webhooks/core";
import { Command } from "commander";
import { interruptSignal } from "../interrupt.ts";
import { withInbox } from "../open-inbox.ts";
import { type JsonOption, jsonOption } from "../options/shared.ts";
import { parseText } from "../options/values.ts";
import { plural } from "../terminal/format.ts";
import { print, printJson } from "../terminal/output.ts";
import { withProgress } from "../terminal/progress.ts";

export const backup: Command = new Command("backup")
  .description("copy a live SQLite database, consistently")
  .argument("<file>", "a file that does not exist yet", parseText)
  .addOption(jsonOption())
  .action((file: string, { json }: JsonOption, command: Command) =>
    withInbox(command, async (inbox) => {
      if (existsSync(file)) throw new Error(`${file} already exists, and backup never overwrites. Choose a new name.`);
      await withProgress("Copying", () => copy(inbox, file));
      const { size: bytes } = await stat(file);
      await (json ? printJson({ file, bytes }) : print(`Backed up to ${file} (${plural(bytes, "byte")}).`));
    }),
  );

/** Works in a folder beside the file, so that half of a copy never passes for a backup. */
async function copy(inbox: Inbox, file: string): Promise<void> {
  const folder = await mkdtemp(`${file}.partial-`).catch(({ code }) => {
    throw new Error(
      `Cannot write in ${dirname(file)} (${code}). Choose a folder that exists, and that you may write in.`,
    );
  });
  interruptSignal().addEventListener("abort", () => {
    rmSync(folder, { recursive: true, force: true });
    process.exit(1);
  });
  try {
    const draft = join(folder, "inbox.db");
    await inbox.backup(draft);
    await rename(draft, file);
  } finally {
    await rm(folder, { recursive: true });
  }
}
