import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { Memory, TrackerSettings } from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import type { MemoryRow } from "../../store/tables.js";
import { withinLimit } from "../arguments.js";

const DAY_MS = 86_400_000;

export function readSlug(text: string): string {
  const slug = withinLimit("slug", text.trim());
  if (slug !== "") return slug;
  throw new Refusal("invalid_argument", "The slug is blank: give the memory a short name, such as test-setup.", {
    field: "slug",
  });
}

/** Saying the same again is no revision. */
export function decideRemember(slug: string, text: string, memory: MemoryRow | undefined): EventBody[] {
  if (text.trim() === "") {
    throw new Refusal("invalid_argument", "The memory is blank: write something, or forget it instead.", {
      field: "text",
    });
  }
  if (memory?.live && readableText(memory.text) === readableText(text)) return [];
  return [{ $case: "memory_recorded", value: { slug, text: withinLimit("text", text) } }];
}

export function decideForget(slug: string, memory: MemoryRow | undefined): EventBody {
  if (memory?.live) return { $case: "memory_forgotten", value: { slug } };
  throw new Refusal("not_found", `There is no memory ${quote(slug)}: find its slug by listing the memories.`, { slug });
}

/** A shell leaves a typed `\n` as two characters. The stored text keeps them, so that export gives back what came in. */
function readableText(text: string): string {
  return text.replaceAll("\\n", "\n");
}

export function toMemory(row: MemoryRow, { stale_after_days }: TrackerSettings, now: number): Memory {
  const age_days = Math.max(0, Math.floor((now - Date.parse(row.revised_at)) / DAY_MS));
  return {
    slug: row.slug,
    text: readableText(row.text),
    revision: { commit: String(row.revised_position), date: row.revised_at, author: row.revised_by },
    age_days,
    stale: age_days >= stale_after_days,
  };
}
