import { invalidArgument } from "../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { nameKey } from "./names.js";
import type { RepositoryRow } from "./tables.js";

/** @param holder The repository that the new name leads to now. */
export function decideRename(repository: RepositoryRow, name: string, holder: RepositoryRow | undefined): EventBody[] {
  if (holder && holder.id !== repository.id) {
    const use = nameKey(holder.full_name) === nameKey(name) ? "exists" : `still leads to ${holder.full_name}`;
    throw new Refusal("already_exists", `${name} ${use}: choose another name.`, { repository: holder.full_name });
  }
  const { id: repository_id, full_name: former_name } = repository;
  if (name === former_name) return [];
  return [{ $case: "repository_renamed", value: { repository_id, repository: name, former_name } }];
}

export function decideSetArchived(repository: RepositoryRow, archived: boolean): EventBody[] {
  if (repository.archived === archived) return [];
  const value = { repository_id: repository.id };
  return [{ $case: archived ? "repository_archived" : "repository_unarchived", value }];
}

/** Nothing undoes a deletion, so it takes two steps, and a name that cannot stand for another repository than was meant. */
export function decideDelete({ id, full_name, archived }: RepositoryRow, calledBy: string): EventBody[] {
  if (nameKey(calledBy) !== nameKey(full_name))
    throw invalidArgument(
      "name",
      `${calledBy} is a former name of ${full_name}: to delete that, give its current name.`,
    );
  if (!archived) {
    const message = `${full_name} is in use, and a deletion cannot be undone: run "muster repo archive" first.`;
    throw new Refusal("repository_not_archived", message, { repository: full_name });
  }
  return [{ $case: "repository_deleted", value: { repository_id: id } }];
}
