#!/usr/bin/env node
import { createProgram } from "./program.ts";
import { printError } from "./terminal/output.ts";

// A reader such as `head` closes the pipe once it has enough, which is no fault.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") fail(error);
    process.exit();
  });
}

function fail(error: Error): void {
  printError(error.message);
  process.exitCode = 1;
}

createProgram().parseAsync().catch(fail);
