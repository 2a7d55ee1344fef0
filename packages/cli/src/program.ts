import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { backup } from "./commands/backup.ts";
import { batch } from "./commands/batch.ts";
import { discard } from "./commands/discard.ts";
import { doctor } from "./commands/doctor.ts";
import { exportAll } from "./commands/export.ts";
import { list } from "./commands/list.ts";
import { reconcile } from "./commands/reconcile.ts";
import { replay } from "./commands/replay.ts";
import { send } from "./commands/send.ts";
import { show } from "./commands/show.ts";
import { simulate } from "./commands/simulate.ts";
import { stats } from "./commands/stats.ts";
import { tail } from "./commands/tail.ts";
import { url } from "./commands/url.ts";
import { parseHttpUrl, parseText } from "./options/values.ts";
import { printError } from "./terminal/output.ts";

const GROUPS = {
  "See what happened:": [stats, list, show, tail, batch],
  "Mend it:": [replay, discard, reconcile],
  "Take data out:": [exportAll, backup],
  "Set up and try out:": [url, doctor, send, simulate],
};

const EPILOGUE = `
Environment:
  QUERYING_WEBHOOKS_DB      the database, unless --database is given
  QUERYING_WEBHOOKS_SECRET  the app's secret, unless the database holds it
  QUERYING_API_KEY          the provider's key, for reconcile

Find a result, read why it died, and run it again:
  querying-webhooks list --state dead --search earbuds
  querying-webhooks show ID
  querying-webhooks replay ID`;

export function createProgram(): Command {
  const program = new Command("querying-webhooks")
    .description("See and mend an app's webhook inbox, while the app runs.")
    .option("--database <path|url>", "a SQLite file or a Postgres URL", parseText)
    .option("--schema <name>", "the Postgres schema, if not querying_webhooks", parseText)
    .option("--base-url <url>", "where reconcile polls, if not where the app did", parseHttpUrl)
    .version(manifest.version, "-V, --version", "print the version")
    .helpOption("-h, --help", "print help")
    .helpCommand(false)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (message) => printError(message.replace(/^error: /, "").trimEnd()) })
    .showHelpAfterError("Add --help to see what it takes.")
    .addHelpText("after", EPILOGUE);

  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const command of commands) program.addCommand(command.copyInheritedSettings(program));
  }
  return program.commandsGroup("Help:").helpCommand("help [command]", "print a command's help");
}
