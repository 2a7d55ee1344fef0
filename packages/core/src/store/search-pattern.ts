/** The letters that `toLowerCase` and `toUpperCase` do not lead back to, by their capitals. */
const ODD_CASES = new Map([
  ["Σ", ["ς"]],
  ["SS", ["ß"]],
  ["I", ["İ"]],
  ["İ", ["i"]],
]);

/** Which deliveries of a list match. The dialect says how to test a `bytes` or a `text` expression. */
export function searchSql(matches: { bytes(sql: string): string; text(sql: string): string }): string {
  // The provider's payload has the id and the key in it, but names neither the batch nor the customer.
  const labels = "task_id || ' ' || coalesce(key, '') || ' ' || coalesce(batch_id, '') || ' ' || coalesce(context, '')";
  return `SELECT id FROM qwh_deliveries LEFT JOIN qwh_payloads USING (id) WHERE id = ANY(?) AND (${matches.bytes("body")}
    OR (body IS NULL OR callback IS NULL OR batch_id IS NOT NULL) AND ${matches.text(labels)})`;
}

/**
 * A regular expression that finds `text` in the bytes of a JSON body, in any letter case and however the sender
 * escaped it. Matching the bytes spares a scan from decoding and parsing each body. `spell` gives the expression for
 * one byte that is not a letter or a digit.
 */
export function searchPattern(text: string, spell: (byte: number) => string): string {
  const bytes = (form: string): string => [...Buffer.from(form)].map(spell).join("");
  const backslash = bytes("\\");

  const escaped = (form: string): string =>
    Array.from({ length: form.length }, (_, unit) => {
      const hex = form.charCodeAt(unit).toString(16).padStart(4, "0");
      return `${backslash}u${hex.replace(/[a-f]/g, eitherCase)}`;
    }).join("");

  const character = (char: string): string => {
    const upper = char.toUpperCase();
    const cases = new Set([char, char.toLowerCase(), upper, upper.toLowerCase(), ...(ODD_CASES.get(upper) ?? [])]);
    const spellings = [...cases].flatMap((form) =>
      isPlain(form) ? form.replace(/[a-z]/gi, eitherCase) : [bytes(form), escaped(form)],
    );
    const short = char === "/" ? "\\/" : JSON.stringify(char).slice(1, -1);
    if (short.length === 2 && short[0] === "\\") spellings.push(bytes(short));
    return `(?:${[...new Set(spellings)].join("|")})`;
  };

  const forms = new Set([text, text.normalize("NFC"), text.normalize("NFD")]);
  return [...forms].map((form) => (form.match(/ss|./gisu) ?? []).map(character).join("")).join("|");
}

/** No sender escapes these. */
function isPlain(text: string): boolean {
  return /^[a-z\d]+$/i.test(text);
}

function eitherCase(char: string): string {
  return `[${char.toLowerCase()}${char.toUpperCase()}]`;
}

export function hexByte(byte: number): string {
  return `\\u${byte.toString(16).padStart(4, "0")}`;
}
