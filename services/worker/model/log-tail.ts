const MAX_LENGTH = 16_000;
/** The margin is longer than any secret, so that a secret is either masked whole or dropped whole. */
const MARGIN = 8_000;

/** Keeps the end of a program's output, in a fixed amount of memory. */
export class LogTail {
  #text = "";

  constructor(readonly mask: (text: string) => string) {}

  readonly add = (text: string): void => {
    this.#text = (this.#text + text).slice(-(MAX_LENGTH + MARGIN));
  };

  addLine(line: string): void {
    if (line) this.add(`${this.#text === "" || this.#text.endsWith("\n") ? "" : "\n"}${line}\n`);
  }

  /** Adds a message from the worker, marked to set it apart from a program's output. */
  addNote(line: string): void {
    this.addLine(`--- ${line}`);
  }

  /** Returns the text with secrets masked. It starts with an ellipsis if earlier output was dropped. */
  read(): string {
    const masked = this.mask(this.#text);
    const isWhole = this.#text.length < MAX_LENGTH + MARGIN && masked.length <= MAX_LENGTH;
    const start = Math.max(masked.length - MAX_LENGTH, this.#text.length < MAX_LENGTH + MARGIN ? 0 : MARGIN / 2);
    return (isWhole ? masked : `…${masked.slice(start)}`).replaceAll("\0", "").toWellFormed();
  }
}
