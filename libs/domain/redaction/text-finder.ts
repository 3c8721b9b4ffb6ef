/** A line of a longer text, or a text's start at the end of a value, counts only from these lengths. */
const MIN_LINE_LENGTH = 16;
const MIN_UNMARKED_CUT_LENGTH = 32;
/** A part of the text that ends or begins at an ellipsis counts from this length. */
const MIN_CUT_LENGTH = 12;
/** Many secrets share these, so texts that never held this one have them too: `sk-ant-api03-`, or a key's first line. */
const VENDOR_PREFIX = /^(?:[a-z\d]{1,6}[-_]){1,3}/;
const PEM_BOUNDARY = /^-----(?:BEGIN|END) [A-Z\d ]+-----$/;
/** A cut start needs at least this many characters after its vendor's prefix. */
const MIN_OWN_LENGTH = 4;

export type Span = readonly [start: number, end: number];

/**
 * Finds a text in the forms in which Muster may have stored it: in any letter case, escaped as JSON, line by line as in
 * a diff, and cut short as in a title or a log.
 */
export class TextFinder {
  readonly #forms: readonly string[];
  readonly #ellipsis: string;

  /** @param encode Gives a text as the searched values hold it, such as UTF-8 with one character for each byte. */
  constructor(text: string, encode: (text: string) => string = String) {
    const lines = text.split("\n").map((line) => line.trim());
    const whole = text.replaceAll("\r\n", "\n");
    const plain = [
      whole,
      whole.replaceAll("\n", "\r\n"),
      whole.replace(/\s+/g, " "),
      ...lines.filter((line) => line.length >= MIN_LINE_LENGTH && hasLetterOrDigit(line) && !PEM_BOUNDARY.test(line)),
    ];
    // In encoded text only ASCII letters can be lowered, so the usual cases of other letters are forms of their own.
    const cased = plain.flatMap((form) => [
      form,
      form.toLowerCase(),
      form.toUpperCase(),
      form.charAt(0).toUpperCase() + form.slice(1),
    ]);
    const forms = cased.flatMap((form) => [form, escaped(form), escaped(escaped(form))]);
    this.#forms = [...new Set(forms.map((form) => lowerCase(encode(form))))];
    this.#ellipsis = lowerCase(encode("…"));
  }

  /** Returns the places in order. Those that overlap are joined. */
  find(value: string): Span[] {
    const searched = lowerCase(value);
    const spans = this.#forms.flatMap((form) => [
      ...indexesOf(searched, form).map((start): Span => [start, start + form.length]),
      ...startBefore(searched, searched.length, form, MIN_UNMARKED_CUT_LENGTH),
    ]);
    for (const cut of indexesOf(searched, this.#ellipsis)) {
      const after = cut + this.#ellipsis.length;
      const [end, start] = [searched[cut - 1] === " " ? cut - 1 : cut, searched[after] === " " ? after + 1 : after];
      for (const form of this.#forms) {
        const min = Math.max(MIN_CUT_LENGTH, (VENDOR_PREFIX.exec(form)?.[0].length ?? 0) + MIN_OWN_LENGTH);
        spans.push(...startBefore(searched, end, form, min), ...endAfter(searched, start, form));
      }
    }
    const joined: [number, number][] = [];
    for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
      const last = joined.at(-1);
      if (last && start < last[1]) last[1] = Math.max(last[1], end);
      else joined.push([start, end]);
    }
    return joined;
  }
}

export function hasLetterOrDigit(text: string): boolean {
  return /[\p{L}\p{N}]/u.test(text);
}

/** The longest start of `form` that ends at `end`, if it has at least `min` characters. */
function startBefore(value: string, end: number, form: string, min: number): Span[] {
  if (end < min || form.length <= min) return [];
  const before = value.slice(Math.max(0, end - form.length), end);
  const found = indexesOf(before, form.slice(0, min)).find((index) => form.startsWith(before.slice(index)));
  return found === undefined ? [] : [[end - before.length + found, end]];
}

/** The longest end of `form` that begins at `start`. */
function endAfter(value: string, start: number, form: string): Span[] {
  if (form.length <= MIN_CUT_LENGTH) return [];
  const after = value.slice(start, start + form.length);
  const lengths = indexesOf(after, form.slice(-MIN_CUT_LENGTH)).map((index) => index + MIN_CUT_LENGTH);
  const found = lengths.findLast((length) => form.endsWith(after.slice(0, length)));
  return found === undefined ? [] : [[start, start + found]];
}

function indexesOf(value: string, part: string): number[] {
  const indexes: number[] = [];
  for (let index = value.indexOf(part); index !== -1; index = value.indexOf(part, index + 1)) indexes.push(index);
  return indexes;
}

function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** Keeps each character's index. Only the lower case of İ is longer, and only that of Σ depends on its neighbours. */
function lowerCase(text: string): string {
  return text.replaceAll("İ", "i").toLowerCase().replaceAll("ς", "σ");
}
