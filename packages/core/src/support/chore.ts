/** Work of which only one run goes on at a time. */
export class Chore {
  #last: Promise<unknown> = Promise.resolve();

  /** Runs `work` after the runs that were asked for before it. */
  run<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => {});
    return result;
  }

  async rest(): Promise<void> {
    await this.#last;
  }
}
