import { Refusal } from "../../contracts/refusal.js";

export function repositoryArchived(repository: string): Refusal {
  const message = `${repository} is archived, so it can only be read: a maintainer can run "muster repo unarchive".`;
  return new Refusal("repository_archived", message, { repository });
}
