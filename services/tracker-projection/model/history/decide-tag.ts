import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { readTimeOrDate } from "../../../../libs/domain/issues/read-time.js";
import { isPosition } from "../../store/snapshot.js";
import type { TagRow } from "../../store/tables.js";
import { withinLimit } from "../arguments.js";

export function readTagName(text: string): string {
  const tag = withinLimit("tag", text.trim());
  if (tag !== "" && !isPosition(tag) && !readTimeOrDate(tag)) return tag;
  const message = `The tag ${quote(text)} would read as a position, a time or nothing: choose a name such as v1.2.`;
  throw new Refusal("invalid_argument", message, { field: "tag" });
}

/** A tag never moves, so that a read at it always gives the same answer. */
export function decideTag(tag: string, position: number, existing: TagRow | undefined): EventBody[] {
  if (!existing) return [{ $case: "tag_created", value: { tag, position } }];
  if (existing.position === position) return [];
  throw new Refusal(
    "already_exists",
    `The tag ${quote(tag)} stands for position ${existing.position} already: choose another name.`,
    { tag },
  );
}
