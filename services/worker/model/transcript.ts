import type { AgentEvent } from "../../../libs/checkout/runners/events.js";
import { clipEnd } from "../../../libs/common/text/clip.js";
import { type Masking, StreamMasker } from "../../../libs/common/text/stream-masker.js";
import { withoutTerminalCodes } from "../../../libs/common/text/terminal-codes.js";
import type { EntrySource } from "../../../libs/domain/runs/transcript.js";
import type { Entry } from "./outbox.js";
import type { RunStep } from "./run.js";

/** Longer text is split into entries, and a longer tool call, result or note loses its middle. */
const MAX_ENTRY_LENGTH = 32_000;
const MAX_ACTIVITY_LENGTH = 200;
/** How much of the latest text is kept, to find its last line in. */
const RECENT_LENGTH = 1_000;

const SOURCES: Readonly<Partial<Record<RunStep, EntrySource>>> = {
  setup: "setup",
  implement: "agent",
  check: "check",
  review: "review",
};

interface Stream {
  readonly kind: "text" | "output";
  readonly masker: StreamMasker;
  /** A reviewer's unfinished line. Reviewers run side by side, so only their whole lines are written. */
  line: string;
}

/** Turns all that happens in a run into the entries of its transcript, with secrets masked. */
export class Transcript {
  step: RunStep | undefined;
  #activity = "";
  readonly #streams = new Map<string, Stream>();

  constructor(
    private readonly masking: Masking,
    private readonly write: (entry: Entry) => void,
  ) {}

  /** The last tool call, or the last line of text. */
  get activity(): string {
    const line = this.#activity.trimEnd().split(/[\r\n]/);
    return clipEnd((line.at(-1) ?? "").trim(), MAX_ACTIVITY_LENGTH).toWellFormed();
  }

  startStep(step: RunStep): void {
    this.endStreams();
    [this.step, this.#activity] = [step, ""];
    this.#add({ kind: "step", source: "worker", text: step });
  }

  note(text: string): void {
    if (text) this.#add({ kind: "note", source: "worker", text: this.#shorten(text) });
  }

  /** @param pipe Names one of a program's outputs. A secret can be split between two chunks of the same one. */
  addOutput(pipe: string, chunk: string): void {
    this.#addToStream(`output ${pipe}`, "output", chunk);
  }

  /** @param speaker The gate, for an event of a reviewer. */
  observe(event: AgentEvent, speaker = ""): void {
    if (event.type === "text") this.#addToStream(`text ${speaker}`, "text", event.text);
    if (event.type === "output") this.addOutput(speaker, event.text);
    if (event.type === "retry") this.note(`The provider failed, and the agent tries again: ${event.error.message}`);
    if (event.type === "tool_call") {
      this.endText(speaker);
      const [tool, text] = [this.#label(event.name), this.#shorten(event.input)];
      this.#add({ kind: "tool_call", tool, tool_id: this.#label(event.id), text });
      this.#activity = `${tool} ${text.slice(0, 2 * MAX_ACTIVITY_LENGTH).replace(/\s+/g, " ")}\n`;
    }
    if (event.type === "tool_result") {
      const text = this.#shorten(event.output);
      this.#add({ kind: "tool_result", tool_id: this.#label(event.id), is_error: event.isError, text });
    }
  }

  /** Writes what has been held back of a speaker's text. */
  endText(speaker = ""): void {
    this.#endStream(`text ${speaker}`);
  }

  endStreams(): void {
    for (const name of this.#streams.keys()) this.#endStream(name);
  }

  #addToStream(name: string, kind: Stream["kind"], chunk: string): void {
    const stream = this.#streams.get(name) ?? { kind, masker: new StreamMasker(this.masking), line: "" };
    this.#streams.set(name, stream);
    const text = stream.line + stream.masker.add(chunk);
    const lineStart = this.step === "review" ? text.lastIndexOf("\n") + 1 : text.length;
    const cut = text.length - lineStart > MAX_ENTRY_LENGTH ? text.length : lineStart;
    stream.line = text.slice(cut);
    this.#addText(kind, text.slice(0, cut));
  }

  #endStream(name: string): void {
    const stream = this.#streams.get(name);
    if (!stream) return;
    this.#streams.delete(name);
    const rest = stream.line + stream.masker.end();
    this.#addText(stream.kind, rest && this.step === "review" ? `${rest}\n` : rest);
  }

  #addText(kind: Stream["kind"], text: string): void {
    for (let at = 0; at < text.length; ) {
      const splitsPair = (text.codePointAt(at + MAX_ENTRY_LENGTH - 1) ?? 0) > 0xffff;
      const piece = text.slice(at, at + MAX_ENTRY_LENGTH - (splitsPair ? 1 : 0));
      at += piece.length;
      this.#add({ kind, text: piece });
      this.#activity = (this.#activity + piece.slice(-RECENT_LENGTH)).slice(-RECENT_LENGTH);
    }
  }

  #add(entry: Omit<Entry, "at" | "source"> & Partial<Entry>): void {
    const source = (this.step && SOURCES[this.step]) || "worker";
    // The copy is well-formed, and does not keep alive the larger string that the text was sliced from.
    this.write({ at: new Date().toISOString(), source, ...entry, text: Buffer.from(entry.text).toString() });
  }

  #label(text: string): string {
    return clipEnd(this.masking.mask(text), MAX_ACTIVITY_LENGTH).toWellFormed();
  }

  /** Masks first, because half a secret would not be recognised. */
  #shorten(raw: string): string {
    const text = this.masking.mask(withoutTerminalCodes(raw));
    if (text.length <= MAX_ENTRY_LENGTH) return text;
    const [half, cut] = [MAX_ENTRY_LENGTH / 2, (text.length - MAX_ENTRY_LENGTH).toLocaleString("en")];
    return `${text.slice(0, half)}\n[${cut} characters are left out]\n${text.slice(-half)}`;
  }
}
