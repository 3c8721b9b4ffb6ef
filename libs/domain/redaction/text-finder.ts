import { withoutTerminalCodes } from "../../common/text/terminal-codes.js";
import { classifyLines } from "./secret-lines.js";

/** A text's start at the end of a value counts only from this length. */
const MIN_UNMARKED_CUT_LENGTH = 32;
/** A part of the text that ends or begins at an ellipsis counts from this length. */
const MIN_CUT_LENGTH = 12;
/**
 * Texts that never held a secret have its start too: a setting's name, an address up to its password or its last plain
 * folder, and a vendor's prefix such as `sk-ant-api03-`.
 */
const COMMON_START =
  /^(?:(?:export )?[a-z_]\w*(?:=|: )(?!=)["']?)?(?:[a-z+]+:\/\/(?:[^/@:]*:(?=[^/]*@)|[^/@]+\/(?:[a-z]+\/)*))?(?:[a-z\d]{1,6}[-_]){0,3}/;
/** A cut start needs at least this many characters after its common part. */
const MIN_OWN_LENGTH = 4;

export type Span = readonly [start: number, end: number];

/**
 * Finds a text in the forms in which Muster may have stored it: in any letter case and escaped as JSON. Its secrets are
 * also found by themselves, as in a diff, and cut short, as in a title or a log.
 */
export class TextFinder {
  readonly #forms: readonly string[];
  readonly #secrets: readonly Readonly<{ form: string; minStart: number }>[];
  readonly #ellipsis: string;

  /** @param encode Gives a text as the searched values hold it, such as UTF-8 with one character for each byte. */
  constructor(text: string, encode: (text: string) => string = String) {
    const encodedForms = (plain: readonly string[]): string[] => [
      ...new Set(
        plain
          .flatMap(normalizationsOf)
          .flatMap(formsOf)
          .map((form) => lowerCase(encode(form))),
      ),
    ];
    // A text that was piped from a command may have colours that the stored one lacks.
    const texts = [...new Set([text, withoutTerminalCodes(text)])];
    const secrets = texts.flatMap((one) => classifyLines(one).secrets);
    this.#forms = encodedForms([...texts.flatMap(spacingsOf), ...secrets]);
    this.#secrets = encodedForms(secrets.flatMap((secret) => [secret, secret.replace(/\s+/g, " ")])).map((form) => ({
      form,
      minStart: (COMMON_START.exec(form)?.[0].length ?? 0) + MIN_OWN_LENGTH,
    }));
    this.#ellipsis = lowerCase(encode("…"));
  }

  /**
   * Returns the places in order. Those that overlap are joined.
   *
   * @param hasManyFields The value is an encoded message, in which a field may end anywhere.
   */
  find(value: string, hasManyFields = false): Span[] {
    const searched = lowerCase(value);
    const spans = this.#forms.flatMap((form) =>
      indexesOf(searched, form).map((start): Span => [start, start + form.length]),
    );
    for (const { form, minStart } of this.#secrets) {
      const min = Math.max(MIN_UNMARKED_CUT_LENGTH, minStart);
      spans.push(
        ...(hasManyFields ? startsIn(searched, form, min) : startBefore(searched, searched.length, form, min)),
      );
    }
    for (const cut of indexesOf(searched, this.#ellipsis)) {
      const after = cut + this.#ellipsis.length;
      const [end, start] = [searched[cut - 1] === " " ? cut - 1 : cut, searched[after] === " " ? after + 1 : after];
      for (const { form, minStart } of this.#secrets) {
        const min = Math.max(MIN_CUT_LENGTH, minStart);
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

/** The text with other line ends, without the white space before them, and on one line. */
function spacingsOf(text: string): string[] {
  const lines = text.split(/\r\n?|\n/);
  const joined = [lines, lines.map((line) => line.trimEnd())].flatMap((some) => [some.join("\n"), some.join("\r\n")]);
  return [text, ...joined, text.replace(/\s+/g, " ")];
}

/** An accent may be part of its letter, or a character of its own. */
function normalizationsOf(text: string): string[] {
  return [...new Set([text, text.normalize("NFC"), text.normalize("NFD")])];
}

function formsOf(text: string): string[] {
  // In encoded text only ASCII letters can be lowered, so the usual cases of other letters are forms of their own.
  const cased = [text, text.toLowerCase(), text.toUpperCase(), text.charAt(0).toUpperCase() + text.slice(1)];
  const inJson = cased.flatMap(jsonFormsOf);
  return [...cased, ...inJson, ...inJson.map(escaped)];
}

/** The text inside a JSON string, as JavaScript, Go (and so beads), Python and PHP write it. */
function jsonFormsOf(text: string): string[] {
  const plain = escaped(text);
  const code = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const inAscii = plain.replace(/[\u0080-\uffff]/g, code);
  return [plain, plain.replace(/[<>&\u2028\u2029]/g, code), inAscii, inAscii.replaceAll("/", "\\/")];
}

/** Every start of `form` that has at least `min` characters. */
function startsIn(value: string, form: string, min: number): Span[] {
  return indexesOf(value, form.slice(0, min)).map((start) => {
    let length = 0;
    while (length < form.length && value[start + length] === form[length]) length += 1;
    // The span must not end inside a character of UTF-8.
    while (length < form.length && /[\x80-\xbf]/.test(form.charAt(length))) length -= 1;
    return [start, start + length];
  });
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
