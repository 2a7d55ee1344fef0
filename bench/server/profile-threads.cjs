// The inbox starts its threads with no flags, so --cpu-prof alone would miss them.
const { syncBuiltinESMExports } = require("node:module");
const threads = require("node:worker_threads");

const execArgv = process.execArgv.filter((flag) => flag.startsWith("--cpu-prof"));

threads.Worker = class extends threads.Worker {
  constructor(source, options) {
    super(source, { ...options, execArgv });
  }
};
syncBuiltinESMExports();
