/** Writes JSON without rounding numbers. The parser is in `json-text.ts`, so that commands need not load it. */

/** A number that a double cannot represent. `stringifyJson` writes its original digits. */
export class ExactNumber {
  constructor(readonly text: string) {}

  /** Plain `JSON.stringify` writes a string, which at least keeps the digits. */
  toJSON(): string {
    return this.text;
  }
}

let mark: string | undefined;

/**
 * Returns a random prefix. Exact numbers pass through `JSON.parse` and `JSON.stringify` as strings with this prefix.
 * lossless-json's own functions drop a key named `__proto__`, and mistake an object with `isLosslessNumber` for a
 * number.
 */
export function numberMark(): string {
  mark ??= `${crypto.randomUUID()}:`;
  return mark;
}

/** `JSON.stringify` that writes an `ExactNumber` as a number. */
export function stringifyJson(value: unknown, indent?: number): string {
  let marked = false;
  const text = JSON.stringify(
    value,
    function (this: Record<string, unknown>, key, written) {
      const original = this[key];
      if (!(original instanceof ExactNumber)) return written;
      marked = true;
      return numberMark() + original.text;
    },
    indent,
  );
  return marked ? text.replace(new RegExp(`"${numberMark()}([^"]+)"`, "g"), "$1") : text;
}
