import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { Memory, TrackerSettings } from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { invalidField, withinLimit } from "../arguments.js";
import type { MemoryRow } from "../rows/repository.js";

type MemoryText = Pick<MemoryRow, "text" | "verbatim">;

const DAY_MS = 86_400_000;

export function readSlug(text: string): string {
  const slug = withinLimit("slug", text.trim());
  if (slug !== "") return slug;
  throw invalidField("slug", "The slug is blank: give the memory a short name, such as test-setup.");
}

/** Recording the same text again appends no event, so the memory keeps its age. */
export function decideRemember(
  slug: string,
  { text, verbatim }: MemoryText,
  memory: MemoryRow | undefined,
): EventBody[] {
  if (text.trim() === "") throw invalidField("text", "The memory is blank: write something, or forget it instead.");
  if (memory?.live && readableText(memory) === readableText({ text, verbatim })) return [];
  return [{ $case: "memory_recorded", value: { slug, text: withinLimit("text", text), verbatim } }];
}

export function decideForget(slug: string, memory: MemoryRow | undefined): EventBody {
  if (memory?.live) return { $case: "memory_forgotten", value: { slug } };
  throw new Refusal("not_found", `There is no memory ${quote(slug)}: find its slug by listing the memories.`, { slug });
}

/**
 * A shell passes a typed `\n` on as two characters. They are stored that way, so that export returns the same bytes.
 */
function readableText({ text, verbatim }: MemoryText): string {
  return verbatim ? text : text.replaceAll("\\n", "\n");
}

export function toMemory(row: MemoryRow, { stale_after_days }: TrackerSettings, now: number): Memory {
  const age_days = Math.max(0, Math.floor((now - Date.parse(row.revised_at)) / DAY_MS));
  return {
    slug: row.slug,
    text: readableText(row),
    revision: { commit: String(row.revised_position), date: row.revised_at, author: row.revised_by },
    age_days,
    stale: age_days >= stale_after_days,
  };
}
