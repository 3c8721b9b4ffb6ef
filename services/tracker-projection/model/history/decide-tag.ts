import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { readTimeOrDate } from "../../../../libs/domain/issues/read-time.js";
import { invalidField, withinLimit } from "../arguments.js";
import type { TagRow } from "../rows/repository.js";

/** Whether a ref is an event's position, and not a time or a tag. */
export function isPosition(ref: string): boolean {
  return /^\d+$/.test(ref);
}

export function readTagName(text: string): string {
  const tag = withinLimit("tag", text.trim());
  if (tag !== "" && !isPosition(tag) && !readTimeOrDate(tag)) return tag;
  const message = `The tag ${quote(text)} is blank, or looks like a position or a time: choose a name such as v1.2.`;
  throw invalidField("tag", message);
}

/** A tag cannot be moved, so that reading at a tag always returns the same result. */
export function decideTag(tag: string, position: number, existing: TagRow | undefined): EventBody[] {
  if (!existing) return [{ $case: "tag_created", value: { tag, position } }];
  if (existing.position === position) return [];
  const message = `The tag ${quote(tag)} already points to position ${existing.position}: choose another name.`;
  throw new Refusal("already_exists", message, { tag });
}
