/** The framework reads and parses the body, and nothing is stored. */
export function start(_settings, callback) {
  return { accept: callback, hasWork: () => false, close() {} };
}
