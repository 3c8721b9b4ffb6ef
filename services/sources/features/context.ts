import { Refusal } from "../../../libs/contracts/refusal.js";
import type { Bus } from "../../../libs/server/bus/bus.js";
import { lookUpRepository } from "../../../libs/server/event-store/look-up-repository.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import type { SourceStore } from "../store/view.js";

type FindRepository = (repository: string) => Promise<StreamName | undefined>;

/** Returns a cached look-up by name. A miss is not cached, because the repository may be created at any time. */
export function repositoryFinder(bus: Bus): FindRepository {
  const found = new Map<string, StreamName>();
  return async (repository) => {
    try {
      if (!found.has(repository)) found.set(repository, (await lookUpRepository(bus, { repository })).stream);
    } catch (error) {
      if (!(error instanceof Refusal && error.reason === "repository_not_found")) throw error;
    }
    return found.get(repository);
  };
}

export interface SourcesContext extends ServiceContext {
  readonly store: SourceStore;
  readonly findRepository: FindRepository;
}
