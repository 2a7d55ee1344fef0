import { hash } from "node:crypto";

/** Answers a named question with a number from 0 up to 1. */
export type Luck = (question: string) => number;

/** A hash and not a sequence, so that what befalls one subject does not depend on the timing of the others. */
export function luckOf(seed: number, subject: string): Luck {
  return (question) => hash("sha256", `${seed}/${subject}/${question}`, "buffer").readUInt32BE() / 2 ** 32;
}

export function shuffled<Item>(items: readonly Item[], luck: Luck, question: string): Item[] {
  return items
    .map((item, index) => ({ item, rank: luck(`${question} ${index}`) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}
