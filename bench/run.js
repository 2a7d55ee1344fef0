import { cpus } from "node:os";
import { flags, SUITES, suiteNames, USAGE } from "./flags.js";
import { cleanUp, scoped } from "./support/scope.js";

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => cleanUp().then(() => process.exit(1)));

try {
  if (flags.help) console.log(USAGE);
  else await runSuites();
} catch (error) {
  console.error(`\nbench: ${error.message}`);
  process.exitCode = 1;
}

async function runSuites() {
  const unknown = suiteNames.find((name) => !SUITES.includes(name));
  if (unknown) throw new Error(`There is no suite named "${unknown}".\n\n${USAGE}`);
  console.log(`Node ${process.version} on ${cpus().length} cores of ${cpus()[0].model}`);
  for (const name of suiteNames) await scoped((await import(`./suites/${name}.js`)).run);
}
