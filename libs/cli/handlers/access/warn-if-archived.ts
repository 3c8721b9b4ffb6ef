import type { Repository } from "../../../contracts/index.js";
import type { Invocation } from "../../framework/invocation.js";

/** Warns if a role that was just given promises writes that the repository refuses. */
export function warnIfArchived(
  { options: { role }, terminal }: Invocation<{ role?: string }>,
  { full_name, archived }: Pick<Repository, "full_name" | "archived">,
): void {
  if (archived && role !== "read")
    terminal.warn(`${full_name} is archived, so it can only be read until \`muster repo unarchive\`.`);
}
