import { flags } from "../flags.js";

export function percentile(values, percent) {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Measures each subject once a round, with another going first each time, so that a drift in the machine's speed
 * falls on all alike. `measure` resolves with an object of figures; the result holds their medians for each subject.
 */
export async function interleaved(subjects, measure) {
  const samples = subjects.map(() => []);
  for (let round = 0; round < flags.rounds; round++) {
    for (const turn of subjects.keys()) {
      const index = (round + turn) % subjects.length;
      samples[index].push(await measure(subjects[index]));
    }
  }
  return samples.map((rounds) =>
    Object.fromEntries(Object.keys(rounds[0]).map((name) => [name, median(rounds.map((figures) => figures[name]))])),
  );
}
