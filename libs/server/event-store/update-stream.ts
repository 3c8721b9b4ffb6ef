import type { UpdateStreamRequest } from "../../contracts/internal.js";
import { asLog, type EventStore } from "./event-store.js";
import type { View } from "./views.js";

/**
 * Stores a repository's names and state, which the gateway owns, with this service's stream. Later events then carry the
 * new name. These columns are not a view, so a rebuild leaves them alone.
 */
export async function updateStream<Tables, StreamView extends View>(
  store: EventStore<Tables, StreamView>,
  { stream_id: id, version, repository, former_names, archived }: UpdateStreamRequest,
): Promise<void> {
  await store.systemCommand(
    { id, full_name: repository },
    ({ trx }) =>
      asLog(trx)
        .updateTable("streams")
        .set({ repository, former_names, archived, repository_version: version })
        .where("id", "=", id)
        .where("repository_version", "<", version)
        .execute(),
    { alone: true },
  );
}
