const MAX_LENGTH = 16_000;
/** More than any secret is long, so that one is whole when it is masked, or wholly cut off. */
const MARGIN = 8_000;

/** The end of what was printed. It takes any amount in fixed memory. */
export class LogTail {
  #text = "";

  constructor(readonly mask: (text: string) => string) {}

  readonly add = (text: string): void => {
    this.#text = (this.#text + text).slice(-(MAX_LENGTH + MARGIN));
  };

  addLine(line: string): void {
    if (line) this.add(`${this.#text === "" || this.#text.endsWith("\n") ? "" : "\n"}${line}\n`);
  }

  /** A line of the worker's own. */
  addNote(line: string): void {
    this.addLine(`--- ${line}`);
  }

  /** With secrets masked, and a mark where the start is left out. */
  read(): string {
    const masked = this.mask(this.#text);
    const isWhole = this.#text.length < MAX_LENGTH + MARGIN && masked.length <= MAX_LENGTH;
    const start = Math.max(masked.length - MAX_LENGTH, this.#text.length < MAX_LENGTH + MARGIN ? 0 : MARGIN / 2);
    return (isWhole ? masked : `…${masked.slice(start)}`).replaceAll("\0", "").toWellFormed();
  }
}
