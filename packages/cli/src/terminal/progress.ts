const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
/** Quick work shows nothing, rather than a flicker. */
const QUIET_MS = 400;

let isShowing = false;

/** Shows a spinner on stderr while `work` runs, if that is a terminal. `work` may change the label as it goes. */
export async function withProgress<Result>(
  label: string,
  work: (relabel: (label: string) => void) => Promise<Result>,
): Promise<Result> {
  const startedAt = performance.now();
  const draw = (): void => {
    const elapsedMs = performance.now() - startedAt;
    if (elapsedMs < QUIET_MS) return;
    const frame = FRAMES[Math.floor(elapsedMs / FRAME_MS) % FRAMES.length];
    clearProgress();
    process.stderr.write(`${frame} ${label} (${Math.round(elapsedMs / 1000)} s)`);
    isShowing = true;
  };
  const timer = process.stderr.isTTY && process.env.TERM !== "dumb" ? setInterval(draw, FRAME_MS) : undefined;
  try {
    return await work((next) => {
      label = next;
    });
  } finally {
    clearInterval(timer);
    clearProgress();
  }
}

export function clearProgress(): void {
  if (!isShowing) return;
  process.stderr.cursorTo(0);
  process.stderr.clearLine(0);
  isShowing = false;
}
