/** A part of a briefing. Earlier sections are more important, and so are the earlier items of a section. */
export interface Section {
  readonly heading: string;
  readonly items: readonly Item[];
  /** How many further items exist that were not fetched. */
  readonly unfetched?: number;
  /** The MCP tool that returns the whole section. */
  readonly tool: string;
  /** The fraction of the budget, from 0 to 1, that this section may use before the later sections get their share. */
  readonly share: number;
}

export interface Item {
  /** One line, which is shown whole or not at all. */
  readonly line: string;
  /** Text that a user wrote. It is quoted below the line, and may be truncated. */
  readonly body?: string;
}

export interface Briefing {
  readonly text: string;
  readonly tokens: number;
  readonly omitted: string[];
}

/** Tokenizers differ between models. Three bytes per token is a cautious estimate for prose, code and CJK text. */
const BYTES_PER_TOKEN = 3;
const MIN_BODY_BYTES = 90;
const CUT_MARK = " […]";

const bytes = (text: string): number => Buffer.byteLength(text);

function estimateTokens(text: string): number {
  return Math.ceil(bytes(text) / BYTES_PER_TOKEN);
}

/** Renders as much of the sections as fits in the budget, and lists what was left out. */
export function fitToBudget(intro: string, all: readonly Section[], budget: number): Briefing {
  const sections = all.filter(({ items }) => items.length > 0);
  const limit = budget * BYTES_PER_TOKEN;
  // The length of the "Left out" line depends on what is left out, so the room is reduced until everything fits.
  for (let room = limit - bytes(intro); ; ) {
    const parts = fillSections(sections, room);
    const omitted = parts.flatMap(({ omission }) => omission ?? []);
    const closing = omitted.length > 0 ? `\nLeft out: ${omitted.join("; ")}.\n` : "";
    const text = intro + parts.map((part) => part.text).join("") + closing;
    if (bytes(text) <= limit) return { text, tokens: estimateTokens(text), omitted };
    if (room <= 0) {
      const advice = "Left out: everything. Raise the budget.\n";
      const least = bytes(advice) <= limit ? advice : "";
      return { text: least, tokens: estimateTokens(least), omitted };
    }
    room = Math.min(room, limit - bytes(intro) - bytes(closing)) - 16;
  }
}

interface Filled {
  readonly text: string;
  readonly omission: string | undefined;
}

/** Each section first gets its share. Then the unused room goes to the sections in order. */
function fillSections(sections: readonly Section[], room: number): Filled[] {
  let left = room;
  const parts = sections.map((section) => {
    const part = fill(section, Math.min(left, room * section.share));
    left -= bytes(part.text);
    return part;
  });
  return sections.map((section, index) => {
    const available = left + bytes(parts[index]?.text ?? "");
    const part = fill(section, available);
    left = available - bytes(part.text);
    return part;
  });
}

function fill({ heading, items, unfetched = 0, tool }: Section, room: number): Filled {
  let text = `\n## ${heading}\n`;
  let [shown, cut] = [0, 0];
  for (const { line, body = "" } of items) {
    const head = `${line.replace(/\s+/g, " ")}\n`;
    const left = room - bytes(text) - bytes(head);
    // One long text must not crowd out all that follows it.
    const allowed = Math.min(left, Math.max(MIN_BODY_BYTES, left / Math.min(3, items.length - shown)));
    const whole = quoted(body.slice(0, Math.max(0, room) + 1));
    const fits = bytes(whole) <= allowed && body.length <= room;
    if (!fits && allowed < MIN_BODY_BYTES) break;
    text += head + (fits ? whole : `${cutToBytes(whole, allowed - bytes(CUT_MARK) - 1).trimEnd()}${CUT_MARK}\n`);
    shown += 1;
    cut += Number(!fits);
  }
  const missing = items.length - shown + unfetched;
  const losses = [missing > 0 && `${missing}${shown > 0 ? " more" : ""}`, cut > 0 && `the end of ${cut}`].filter(
    Boolean,
  );
  const omission = losses.length > 0 ? `${losses.join(" and ")} under "${heading}" (${tool})` : undefined;
  return { text: shown > 0 ? text : "", omission };
}

/** Every line gets a `>`, so that a text cannot break out of its quotation. */
function quoted(text: string): string {
  const lines = text.trim().split(/[\n\r\v\f\u0085\u2028\u2029]+/);
  return text.trim() === "" ? "" : lines.map((line) => `  > ${line}\n`).join("");
}

function cutToBytes(text: string, max: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, Math.floor(max))));
  return text.slice(0, read);
}
