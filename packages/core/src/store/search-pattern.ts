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
    if (/^[a-z\d]$/i.test(char)) return eitherCase(char);
    const upper = char.toUpperCase();
    // A capital sigma has two small forms.
    const cases = new Set([char, char.toLowerCase(), upper, upper.toLowerCase(), upper === "Σ" ? "ς" : char]);
    const spellings = [...cases].flatMap((form) => [bytes(form), escaped(form)]);
    const short = char === "/" ? "\\/" : JSON.stringify(char).slice(1, -1);
    if (short.length === 2 && short[0] === "\\") spellings.push(bytes(short));
    return `(?:${spellings.join("|")})`;
  };

  const forms = new Set([text, text.normalize("NFC"), text.normalize("NFD")]);
  return [...forms].map((form) => [...form].map(character).join("")).join("|");
}

function eitherCase(char: string): string {
  return `[${char.toLowerCase()}${char.toUpperCase()}]`;
}

export function hexByte(byte: number): string {
  return `\\u${byte.toString(16).padStart(4, "0")}`;
}
