import { stripVTControlCharacters } from "node:util";
import type { Json } from "../../client/json-methods.js";
import type { TranscriptEntry } from "../../contracts/index.js";
import { oneLine, sanitize } from "../terminal/sanitize.js";
import type { Style } from "../terminal/style.js";
import { amount } from "./runs.js";
import { localTime } from "./text.js";

type Entry = Json<TranscriptEntry>;

/** Prints a transcript piece by piece. Every line of an agent or a program is indented, so none can pose as Muster's. */
export class TranscriptPrinter {
  /** The kind and source of the entry that has left a line unfinished. */
  #open = "";

  constructor(private readonly style: Pick<Style, "bold" | "dim" | "red" | "yellow">) {}

  print(entries: readonly Entry[]): string {
    return entries.map((entry) => this.#entry(entry)).join("");
  }

  /** Returns a line of Muster's own. */
  line(text: string): string {
    return `${this.endLine()}${text}\n`;
  }

  endLine(): string {
    const end = this.#open && "\n";
    this.#open = "";
    return end;
  }

  #entry({ kind, source, text, tool, is_error, cut_bytes, at }: Entry): string {
    const { bold, dim, red, yellow } = this.style;
    const safe = sanitize(stripVTControlCharacters(text).replace(/\r+\n?/g, "\n"));
    const block = (first: string, rest: string): string => first + safe.trimEnd().replaceAll("\n", `\n${rest}`);
    if (kind === "step")
      return this.line(`${bold(`== ${oneLine(text)}`)} ${dim(oneLine(localTime(at, { seconds: true })))}`);
    if (kind === "cut") return this.line(yellow(`[${amount(cut_bytes)} bytes are left out]`));
    if (kind === "note") return this.line(block("-- ", "   "));
    if (kind === "tool_call") return this.line(block(`  ${bold(`> ${oneLine(tool)}`)} `, "    "));
    if (kind === "tool_result") return this.line(is_error ? red(block("  ! ", "    ")) : dim(block("    ", "    ")));

    const stream = `${kind} ${source}`;
    const start = this.#open === stream ? "" : `${this.endLine()}  `;
    this.#open = safe.endsWith("\n") ? "" : stream;
    return start + safe.replace(/\n(?!$)/g, "\n  ");
  }
}
