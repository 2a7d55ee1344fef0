/** Aborts on Ctrl-C or SIGTERM, so that a command which runs until then can end cleanly. A second one ends it at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => controller.abort());
  return controller.signal;
}
