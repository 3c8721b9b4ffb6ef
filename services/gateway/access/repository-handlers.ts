import { z } from "zod";
import {
  type AccessServiceDefinition,
  AddMemberResponse,
  CreateRepositoryResponse,
  RemoveMemberResponse,
  type Repository,
  Role,
  SetVisibilityResponse,
} from "../../../libs/contracts/index.js";
import { pageLimit, readPageToken, toPage } from "../../../libs/contracts/paging.js";
import type { Call, Handlers } from "../../../libs/server/bus/call.js";
import {
  decideAddMember,
  decideCreateRepository,
  decideRemoveMember,
  decideSetVisibility,
  type Membership,
} from "./decisions.js";
import { findCaller, findRepository, requireAccount } from "./lookups.js";
import { checkNewRepositoryName, fullName, nameKey, splitFullName } from "./names.js";
import type { AccessStore } from "./projection.js";
import { requireLive, roleIn } from "./rights.js";
import { roleName } from "./roles.js";
import { newId } from "./secrets.js";
import type { AccessDatabase, RepositoryRow } from "./tables.js";
import { MEMBER_COLUMNS, REPOSITORY_COLUMNS } from "./tables.js";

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

export function repositoryHandlers(store: AccessStore): RepositoryHandlers {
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
          const namesake = await findRepository(trx, full_name);
          await append(...decideCreateRepository(request, stream.id, namesake));
          const repository = namesake ?? (await readRepository(trx, stream.id));
          return { repository: describe(repository, Role.ROLE_MAINTAIN), created: !namesake };
        },
        // Callers who race for one name each bring a new stream, so no stream's lock would keep them apart.
        { stream, locks: { named: [`repository ${nameKey(full_name)}`] } },
      );
    },

    getRepository: async (_request, { repository }) => ({
      repository: describe(await readRepository(db, repository.id), repository.role),
    }),

    listRepositories: async (request, call) => {
      const caller = requireLive(await findCaller(db, call.context.token_id), Date.now());
      const { all, ids } = caller.visible;
      const limit = pageLimit(request.limit);
      const rows = await db
        .selectFrom("repositories")
        .select(REPOSITORY_COLUMNS)
        .where("name_key", ">", readPageToken(request.page_token, z.string()) ?? "")
        .$if(!all, (query) => query.where((row) => row("id", "=", row.fn.any(row.val(ids)))))
        .orderBy("name_key")
        .limit(limit + 1)
        .execute();
      const { page, next_page_token } = toPage(rows, limit, (row) => row.name_key);
      return { repositories: page.map((row) => describe(row, roleIn(caller, row.id))), next_page_token };
    },

    setVisibility: (request, call) =>
      store.command(call, SetVisibilityResponse, async ({ trx, append }) => {
        const repository = await readRepository(trx, call.repository.id);
        await append(...decideSetVisibility(repository, request.public));
        return { repository: describe({ ...repository, public: request.public }, call.repository.role) };
      }),

    addMember: (request, call) =>
      store.command(call, AddMemberResponse, async ({ trx, append }) => {
        const membership = await readMembership(trx, call, request.account);
        await append(...decideAddMember(membership, request.role));
        return { member: { account: membership.account, role: request.role } };
      }),

    removeMember: (request, call) =>
      store.command(call, RemoveMemberResponse, async ({ trx, append }) => {
        const events = decideRemoveMember(await readMembership(trx, call, request.account));
        await append(...events);
        return { removed: events.length > 0 };
      }),

    listMembers: async (request, call) => {
      const limit = pageLimit(request.limit);
      const rows = await db
        .selectFrom("members")
        .select(MEMBER_COLUMNS)
        .where("repository_id", "=", call.repository.id)
        .where("name_key", ">", readPageToken(request.page_token, z.string()) ?? "")
        .orderBy("name_key")
        .limit(limit + 1)
        .execute();
      const { page, next_page_token } = toPage(rows, limit, (row) => row.name_key);
      return { members: page, next_page_token };
    },
  };
}

function readRepository(db: AccessDatabase, id: string): Promise<RepositoryRow> {
  return db.selectFrom("repositories").select(REPOSITORY_COLUMNS).where("id", "=", id).executeTakeFirstOrThrow();
}

async function readMembership(db: AccessDatabase, call: Call, accountName: string): Promise<Membership> {
  const { name, name_key } = await requireAccount(db, accountName);
  const member = await db
    .selectFrom("members")
    .select("role")
    .where("repository_id", "=", call.repository.id)
    .where("name_key", "=", name_key)
    .executeTakeFirst();
  return { repository_id: call.repository.id, account: name, role: member?.role ?? "" };
}

function describe(repository: RepositoryRow, role: Role): Repository {
  return { ...repository, ...splitFullName(repository.full_name), role: roleName(role) };
}
