import { isUnavailable, Refusal } from "../../../libs/contracts/refusal.js";
import type { Bus } from "../../../libs/server/bus/bus.js";
import { lookUpRepository } from "../../../libs/server/event-store/look-up-repository.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import type { SourceStore } from "../store/view.js";

type FoundRepository = Readonly<{ stream: StreamName; archived: boolean }>;
type FindRepository = (repository: string) => Promise<FoundRepository | undefined>;

/** How long a rename, an archiving or a deletion can go unnoticed. */
const MAX_AGE_MS = 3_000;

/** Returns a cached look-up by name. A miss is not cached, because the repository may be created at any time. */
export function repositoryFinder(bus: Bus): FindRepository {
  const found = new Map<string, FoundRepository & { readAt: number }>();
  return async (repository) => {
    const cached = found.get(repository);
    if (cached && performance.now() - cached.readAt < MAX_AGE_MS) return cached;
    try {
      const { stream, archived } = await lookUpRepository(bus, { repository });
      found.set(repository, { stream, archived, readAt: performance.now() });
    } catch (error) {
      // Syncing goes on while the gateway is down.
      if (cached && isUnavailable(error)) return cached;
      if (!(error instanceof Refusal && error.reason === "repository_not_found")) throw error;
      found.delete(repository);
    }
    return found.get(repository);
  };
}

export interface SourcesContext extends ServiceContext {
  readonly store: SourceStore;
  readonly findRepository: FindRepository;
}
