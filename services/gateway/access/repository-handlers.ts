import {
  type AccessServiceDefinition,
  AddMemberResponse,
  CreateRepositoryResponse,
  RemoveMemberResponse,
  type Repository,
  Role,
  SetVisibilityResponse,
} from "../../../libs/contracts/index.js";
import type { Handlers } from "../../../libs/server/bus/call.js";
import { selectPage } from "../../../libs/server/sql/select-page.js";
import {
  decideAddMember,
  decideCreateRepository,
  decideRemoveMember,
  decideSetVisibility,
  type Membership,
} from "./decisions.js";
import { callerOf, findRepository, requireAccount, requireRepository } from "./lookups.js";
import { checkNewRepositoryName, fullName, nameLock, splitFullName } from "./names.js";
import { roleIn } from "./permissions.js";
import type { AccessStore } from "./projection.js";
import { roleName } from "./roles.js";
import { newId } from "./secrets.js";
import { type AccessDatabase, MEMBER_COLUMNS, REPOSITORY_COLUMNS, type RepositoryRow } from "./tables.js";

type RepositoryHandlers = Pick<
  Handlers<typeof AccessServiceDefinition>,
  | "createRepository"
  | "getRepository"
  | "listRepositories"
  | "setVisibility"
  | "addMember"
  | "removeMember"
  | "listMembers"
>;

/** @param enforce Ends the claims that a change has left without a right. */
export function repositoryHandlers(store: AccessStore, enforce: () => Promise<void>): RepositoryHandlers {
  const { db } = store;
  return {
    createRepository: async (request, call) => {
      checkNewRepositoryName(request);
      const full_name = fullName(request);
      const stream = (await findRepository(db, full_name)) ?? { id: newId(), full_name };
      return store.command(
        call,
        CreateRepositoryResponse,
        async ({ trx, append }) => {
          const existing = await findRepository(trx, full_name);
          await append(...decideCreateRepository(request, stream.id, existing));
          const repository = existing ?? (await requireRepository(trx, stream.id));
          return { repository: describeRepository(repository, Role.ROLE_MAINTAIN), created: !existing };
        },
        // Callers who race to create one name each have a new stream, so only a lock on the name keeps them apart.
        { stream, locks: { named: [nameLock(full_name)] } },
      );
    },

    getRepository: async (_request, { repository }) => ({
      repository: describeRepository(await requireRepository(db, repository.id), repository.role),
    }),

    listRepositories: async (request, call) => {
      const caller = await callerOf(db, call);
      const { all, ids } = caller.visible;
      const every = db.selectFrom("repositories").select(REPOSITORY_COLUMNS).where("deleted", "=", false);
      const visible = all ? every : every.where((row) => row("id", "=", row.fn.any(row.val(ids))));
      const { page, next_page_token } = await selectPage(visible, request, { by: "name_key" });
      return { repositories: page.map((row) => describeRepository(row, roleIn(caller, row.id))), next_page_token };
    },

    setVisibility: (request, call) =>
      store.command(call, SetVisibilityResponse, async ({ trx, append }) => {
        const repository = await requireRepository(trx, call.repository.id);
        await append(...decideSetVisibility(repository, request.public));
        return { repository: describeRepository({ ...repository, public: request.public }, call.repository.role) };
      }),

    addMember: (request, call) =>
      store.command(call, AddMemberResponse, async ({ trx, append }) => {
        const membership = await readMembership(trx, call.repository.id, request.account);
        await append(...decideAddMember(membership, request.role));
        return { member: { account: membership.account, role: request.role } };
      }),

    removeMember: (request, call) =>
      store
        .command(call, RemoveMemberResponse, async ({ trx, append }) => {
          const events = decideRemoveMember(await readMembership(trx, call.repository.id, request.account));
          await append(...events);
          return { removed: events.length > 0 };
        })
        .finally(enforce),

    listMembers: async (request, call) => {
      const query = db.selectFrom("members").select(MEMBER_COLUMNS).where("repository_id", "=", call.repository.id);
      const { page, next_page_token } = await selectPage(query, request, { by: "name_key" });
      return { members: page, next_page_token };
    },
  };
}

export async function readMembership(
  db: AccessDatabase,
  repositoryId: string,
  accountName: string,
): Promise<Membership> {
  await requireRepository(db, repositoryId);
  const { name, name_key } = await requireAccount(db, accountName);
  const member = await db
    .selectFrom("members")
    .select("role")
    .where("repository_id", "=", repositoryId)
    .where("name_key", "=", name_key)
    .executeTakeFirst();
  return { repository_id: repositoryId, account: name, role: member?.role ?? "" };
}

export function describeRepository(repository: RepositoryRow, role: Role): Repository {
  return {
    ...repository,
    ...splitFullName(repository.full_name),
    role: roleName(role),
    archived: repository.archived || undefined,
  };
}
