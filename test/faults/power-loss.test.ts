import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "../support/programs.ts";
import { order, test } from "./rig.ts";

/** Gives each system call with the lines on which it began and ended. Another thread's call can split one in two. */
function parseTrace(trace) {
  const calls = [];
  const latest = new Map();
  for (const [position, line] of trace.split("\n").entries()) {
    const [, thread, text] = line.match(/^(\d+) +(.*)/) ?? [];
    const [, name, file] = text?.match(/^(\w+)\(\d+<(.*?)>/) ?? [];
    if (name) {
      latest.set(thread, { name, file, text, began: position, ended: position });
      calls.push(latest.get(thread));
    } else if (text?.startsWith("<...")) {
      latest.get(thread).text += text;
      latest.get(thread).ended = position;
    }
  }
  return calls;
}

/** Whether the payload went into the WAL, and an fsync of the WAL then began and ended, all before the 200. */
function wasDurableBeforeItsAnswer(calls, marker) {
  const after = (earlier, matches) => calls.find((call) => call.began > earlier.ended && matches(call));
  const isWal = ({ file }) => file.endsWith("inbox.db-wal");
  const request = calls.find(
    ({ name, file, text }) => name === "read" && /^socket/.test(file) && text.includes(marker),
  );
  const answer = after(request, ({ file, text }) => file === request.file && text.includes("HTTP/1.1 200"));
  const write = after(request, (call) => isWal(call) && call.text.includes(marker));
  const sync = after(write, (call) => isWal(call) && call.name.endsWith("sync") && call.text.endsWith("= 0"));
  return sync?.ended < answer.began;
}

test.skipIf(!findProgram("strace"))("an fsync ends between each request and its 200", async ({ rig, expect }) => {
  const log = join(rig.place.folder, "trace");
  const traced = "trace=read,write,writev,pwrite64,fsync,fdatasync";
  const host = await rig.host({}, ["strace", "-f", "--seccomp-bpf", "-y", "-s", "16384", "-e", traced, "-o", log]);
  const markers = Array.from({ length: 20 }, (_, index) => `marker-${index}-end`);
  const send = async (marker) => expect((await host.post(order(marker))).status).toBe(200);

  // One at a time, and then together, so that they share a commit.
  for (const marker of markers.slice(0, 5)) await send(marker);
  await Promise.all(markers.slice(5).map(send));
  host.command("exit");
  await host.ended;

  const calls = parseTrace(readFileSync(log, "latin1"));
  expect(markers.filter((marker) => !wasDurableBeforeItsAnswer(calls, marker))).toEqual([]);
});
