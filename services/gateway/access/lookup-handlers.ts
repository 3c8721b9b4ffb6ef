import type { AudienceServiceDefinition } from "../../../libs/contracts/internal.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import type { Handlers } from "../../../libs/server/bus/call.js";
import { canSee, findAccount, findAdmins, findRepository, findRepositoryById } from "./lookups.js";
import type { AccessStore } from "./projection.js";
import type { AccessDatabase } from "./tables.js";

/** Answers other services' `lookUpRepository`. */
export function lookupHandlers({ db }: AccessStore): Handlers<typeof AudienceServiceDefinition> {
  return {
    async findAudience(request) {
      const { repository_id: id } = request;
      const repository = await (id ? findRepositoryById(db, id) : findRepository(db, request.repository));
      if (!repository) {
        const message = `There is no repository ${quote(request.repository)}: create it with "muster init".`;
        throw new Refusal("repository_not_found", message);
      }
      const readers: [string, string][] = [];
      for (const name of new Set(request.accounts)) {
        const account = await findAccount(db, name);
        if (account && (await canSee(db, account, repository))) readers.push([name, account.name]);
      }
      return {
        repository_id: repository.id,
        repository: repository.full_name,
        accounts: Object.fromEntries(readers),
        maintainers: request.with_maintainers && !repository.deleted ? await findMaintainers(db, repository.id) : [],
        archived: repository.archived,
      };
    },
  };
}

async function findMaintainers(db: AccessDatabase, repositoryId: string): Promise<string[]> {
  const maintainers = await db
    .selectFrom("members")
    .innerJoin("accounts", "accounts.name_key", "members.name_key")
    .select("account")
    .where("repository_id", "=", repositoryId)
    .where("role", "=", "maintain")
    .where("disabled_at", "=", "")
    .execute();
  return maintainers.length > 0 ? maintainers.map(({ account }) => account) : findAdmins(db);
}
