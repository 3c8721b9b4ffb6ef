import {
  type AccessServiceDefinition,
  DeleteRepositoryResponse,
  RenameRepositoryResponse,
  Role,
  SetArchivedResponse,
} from "../../../libs/contracts/index.js";
import type { RepositoryName } from "../../../libs/contracts/internal.js";
import type { Handlers } from "../../../libs/server/bus/call.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import { decideDelete, decideRename, decideSetArchived } from "./lifecycle-decisions.js";
import { findRepository, requireRepository } from "./lookups.js";
import { checkNewRepositoryName, checkRepositoryName, fullName, nameKey, nameLock } from "./names.js";
import { ACCOUNTS, type AccessStore } from "./projection.js";
import { describeRepository } from "./repository-handlers.js";

type LifecycleHandlers = Pick<
  Handlers<typeof AccessServiceDefinition>,
  "renameRepository" | "setArchived" | "deleteRepository"
>;

/** @param enforce Tells the other services of a change, and ends the claims that it has left without a right. */
export function lifecycleHandlers(store: AccessStore, enforce: () => Promise<void>): LifecycleHandlers {
  /** A missing repository is refused inside the command, so that the retry of a deletion gets its stored response. */
  const streamOf = async (name: RepositoryName): Promise<StreamName> => {
    checkRepositoryName(name);
    return (await findRepository(store.db, fullName(name))) ?? ACCOUNTS;
  };

  return {
    async renameRepository(request, call) {
      const stream = await streamOf(request);
      const wanted = { owner: request.new_owner, name: request.new_name };
      checkNewRepositoryName(wanted);
      const name = fullName(wanted);
      return store
        .command(
          call,
          RenameRepositoryResponse,
          async ({ trx, append }) => {
            await append(
              ...decideRename(await requireRepository(trx, stream.id), name, await findRepository(trx, name)),
            );
            const renamed = await requireRepository(trx, stream.id);
            const former_names = [...new Set(renamed.former_names)].filter((old) => nameKey(old) !== nameKey(name));
            return { repository: describeRepository(renamed, Role.ROLE_MAINTAIN), former_names };
          },
          { stream, locks: { named: [nameLock(name)] } },
        )
        .finally(enforce);
    },

    setArchived: ({ archived }, call) =>
      store
        .command(call, SetArchivedResponse, async ({ trx, append }) => {
          const repository = await requireRepository(trx, call.repository.id);
          await append(...decideSetArchived(repository, archived));
          return { repository: describeRepository({ ...repository, archived }, call.repository.role) };
        })
        .finally(enforce),

    async deleteRepository(request, call) {
      const stream = await streamOf(request);
      return store
        .command(
          call,
          DeleteRepositoryResponse,
          async ({ trx, append }) => {
            const repository = await requireRepository(trx, stream.id);
            await append(...decideDelete(repository, fullName(request)));
            return { repository: describeRepository(repository, Role.ROLE_MAINTAIN) };
          },
          { stream },
        )
        .finally(enforce);
    },
  };
}
