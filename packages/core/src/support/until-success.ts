/** Shares one run of `work` among all callers, for good if it succeeds. After a failure, the next call runs it again. */
export function untilSuccess<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let result: Promise<Result> | undefined;
  return () => {
    result ??= work().catch((error) => {
      result = undefined;
      throw error;
    });
    return result;
  };
}
