const MARK = "\u0001";
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to find
const UNSTORABLE = /[\u0000\u0001\p{Surrogate}]/u;

/** JSON can carry a NUL or half a surrogate pair, and a text column cannot. Such text is stored as marked JSON. */
export function toStoredText<T>(value: T): T | string {
  return typeof value === "string" && UNSTORABLE.test(value) ? MARK + JSON.stringify(value) : value;
}

export function fromStoredText<T>(value: T): T | string {
  return typeof value === "string" && value[0] === MARK ? JSON.parse(value.slice(1)) : value;
}
