import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { setTimeout } from "node:timers/promises";
import { body, templates } from "./bodies.js";

export const PACE_PER_SECOND = 200;

/**
 * Posts deliveries at a steady pace for as long as `during()` takes. None waits for the one before, so a stall
 * shows in every request that meets it. Resolves with the milliseconds that each took to get its 200.
 */
export async function pace(server, { bytes, during }) {
  // Made now, so that writing them delays no request.
  templates(bytes);
  const agent = new Agent({ keepAlive: true });
  const start = performance.now();
  const answers = [];
  let isOver = false;
  const end = () => {
    isOver = true;
  };
  const work = during();
  work.then(end, end);

  do {
    const id = randomUUID();
    const answer = post(server, body(bytes, answers.length, { id }), { agent, taskId: id });
    answer.catch(end);
    answers.push(answer);
    await setTimeout(Math.max(0, start + (answers.length * 1000) / PACE_PER_SECOND - performance.now()));
  } while (!isOver);
  await work;
  return Promise.all(answers).finally(() => agent.destroy());
}

/** Resolves with the milliseconds to the 200. The server's timeline knows the request by `taskId`. */
export async function post(server, json, { agent, taskId = "" } = {}) {
  const bytes = Buffer.from(json);
  const headers = { "content-type": "application/json", "x-task-id": taskId };
  const start = performance.now();
  const [response] = await once(request(server.url, { method: "POST", agent, headers }).end(bytes), "response");
  const ms = performance.now() - start;
  response.resume();
  if (response.statusCode !== 200) throw new Error(`${server.name} answered ${response.statusCode}.`);
  return ms;
}
