import { monitorEventLoopDelay } from "node:perf_hooks";

/** What a server can measure from the inside. Each probe is off, and costs nothing, until a suite starts it. */
export function createProbes() {
  let server;
  let timeline;
  let loopDelay;
  let memory;

  const noteAnswer = (request, response) => {
    const { answeredAt } = timeline;
    response.once("finish", () => answeredAt.set(request.headers["x-task-id"], performance.now()));
  };

  return {
    watch(httpServer) {
      server = httpServer;
    },
    callbackStarted: (taskId) => timeline?.startedAt.set(taskId, performance.now()),
    commands: {
      startTimeline() {
        timeline = { answeredAt: new Map(), startedAt: new Map() };
        server.prependListener("request", noteAnswer);
      },
      /** The milliseconds from each 200 to its callback's start. */
      stopTimeline() {
        const { answeredAt, startedAt } = timeline;
        server.off("request", noteAnswer);
        timeline = undefined;
        return [...answeredAt].map(([taskId, at]) => startedAt.get(taskId) - at);
      },

      startLoopDelay() {
        loopDelay = monitorEventLoopDelay({ resolution: 1 });
        loopDelay.enable();
      },
      /** The p99, in milliseconds. */
      stopLoopDelay() {
        loopDelay.disable();
        return loopDelay.percentile(99) / 1e6;
      },

      startMemory() {
        const samples = [process.memoryUsage.rss()];
        memory = { samples, timer: setInterval(() => samples.push(process.memoryUsage.rss()), 50) };
      },
      /** Resident memory of the whole process, threads included. */
      stopMemory() {
        clearInterval(memory.timer);
        const peak = Math.max(...memory.samples, process.memoryUsage.rss());
        return { startMb: memory.samples[0] / 1e6, peakMb: peak / 1e6 };
      },
    },
  };
}
