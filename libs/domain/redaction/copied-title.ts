import type { Event } from "../../contracts/index.js";

/** Whether an event of another repository copies the title of one of this repository's issues, for an edge to it. */
export function copiesTitleFrom({ body }: Event, repositoryId: string): boolean {
  return body?.$case === "far_end_changed" && body.value.far_repository_id === repositoryId;
}
