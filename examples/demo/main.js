import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { live } from "./live.js";
import { tour } from "./tour.js";

const { values } = parseArgs({ options: { serve: { type: "boolean" } } });

const folder = mkdtempSync(join(tmpdir(), "qwh-demo-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit());

const settings = { database: join(folder, "inbox.db"), secret: `qwh_${randomBytes(24).toString("base64url")}` };
await (values.serve ? live(settings) : tour(settings));
