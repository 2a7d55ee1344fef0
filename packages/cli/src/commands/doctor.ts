import { Command } from "commander";
import { concernsIn } from "../doctor/concerns.ts";
import { type Finding, findingLines } from "../doctor/finding.ts";
import { MIN_PROBE_BYTES, probe } from "../doctor/probe.ts";
import { withInbox } from "../open-inbox.ts";
import { type JsonOption, jsonOption } from "../options/shared.ts";
import { parseHttpUrl, wholeNumberParser } from "../options/values.ts";
import { deliveries } from "../terminal/format.ts";
import { print, printJson } from "../terminal/output.ts";
import { withProgress } from "../terminal/progress.ts";
import { withoutPasswords } from "../terminal/redact.ts";

/** Over the default limits of Express (100 kB) and nginx (1 MiB), and under those of serverless hosts. */
const PROBE_BYTES = 2_000_000;
const MAX_PROBE_BYTES = 256 * 1024 * 1024;

export const doctor: Command = new Command("doctor")
  .summary("check that a URL reaches this inbox")
  .description("Check the database, and that a large body reaches this inbox. It runs no callback, and stores nothing.")
  .argument("<mount-url>", "the mount's public URL, without the secret", parseHttpUrl)
  .option("--bytes <count>", "the size of the probe", wholeNumberParser(MIN_PROBE_BYTES, MAX_PROBE_BYTES), PROBE_BYTES)
  .addOption(jsonOption())
  .action(async (mountUrl: string, { bytes, json }: JsonOption & { bytes: number }, command: Command) => {
    const findings: Finding[] = [];
    await withInbox(command, async (inbox, { storeId }) => {
      const stats = await inbox.stats();
      const total = Object.values(stats.counts).reduce((sum, count) => sum + count);
      findings.push(
        { level: "ok", message: `The database opens, and holds ${deliveries(total)}.` },
        ...concernsIn(stats),
      );
      const url = await inbox.url(mountUrl);
      findings.push(await withProgress("Probing the URL", () => probe(url, storeId, bytes)));
    }).catch((error) => findings.push({ level: "problem", message: withoutPasswords(error.message) }));

    const problem = findings.find(({ level }) => level === "problem");
    if (json) await printJson({ ok: !problem, findings });
    else await print(findings.filter((finding) => finding !== problem).flatMap(findingLines));
    if (problem) throw new Error([problem.message, problem.fix].filter(Boolean).join("\n"));
  });
