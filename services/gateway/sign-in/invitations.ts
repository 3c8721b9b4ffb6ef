import { oneOf } from "../../../libs/contracts/arguments.js";
import { type AccessServiceDefinition, CreateInvitationResponse } from "../../../libs/contracts/index.js";
import type { RepositoryName } from "../../../libs/contracts/internal.js";
import { ROLES } from "../../../libs/domain/access/roles.js";
import type { Handlers } from "../../../libs/server/bus/call.js";
import type { Settings } from "../../../libs/server/runtime/settings.js";
import { describeAccount } from "../access/account-handlers.js";
import { adminOf, findAccount, findRepository, requireAccount } from "../access/lookups.js";
import { checkRepositoryName, fullName } from "../access/names.js";
import { repositoryNotFound } from "../access/permissions.js";
import { ACCOUNTS, type AccessStore } from "../access/projection.js";
import { hashToken, newCode, newToken } from "../access/secrets.js";
import type { AccessDatabase, RepositoryRow } from "../access/tables.js";
import { grantRole } from "./grant-role.js";
import { decideInvite, type Invitation, invitationExpiry, requireOpen } from "./invitation-decisions.js";
import { describeRights } from "./rights.js";
import { addSessionToken, type SignedIn } from "./sessions.js";
import type { SignInTables } from "./tables.js";

/** Longer than other sign-ins, because a person with only a browser needs an administrator to get in again. */
const SESSION_MS = 90 * 24 * 3600_000;

export function invitationHandlers(
  store: AccessStore,
  { publicUrl = "" }: Settings,
): Pick<Handlers<typeof AccessServiceDefinition>, "createInvitation"> {
  return {
    async createInvitation(request, call) {
      const role = request.role && oneOf("role", request.role, ROLES);
      const repository = role ? await repositoryNamed(store.db, request) : undefined;
      const code = newCode();
      const stored = await store.command(
        call,
        CreateInvitationResponse,
        async (session) => {
          const { trx, now } = session;
          const invited_by = (await adminOf(trx, call)).account.name;
          const [existing, expires_at] = [await findAccount(trx, request.account), invitationExpiry(request.ttl, now)];
          await session.append(...decideInvite(request, existing, expires_at));
          const account = await requireAccount(trx, request.account);
          const row = { hash: hashToken(code), invited_by, expires_at, position: session.position, used: false };
          await trx
            .withTables<SignInTables>()
            .insertInto("invitations")
            .values({ account: account.name, ...row })
            .onConflict((conflict) => conflict.column("account").doUpdateSet(row))
            .execute();
          // The response is stored for retries, so the code is added only after the command.
          const expiry = new Date(expires_at).toISOString();
          return CreateInvitationResponse.create({
            account: describeAccount(account),
            created: !existing,
            expires_at: expiry,
          });
        },
        { stream: ACCOUNTS },
      );
      // A role is in its repository's stream, so it takes a second command. The code is not shown before that succeeds.
      if (repository) await grantRole(store, repository, { account: request.account, role }, call.actor);
      const rights = await describeRights(store.db, await requireAccount(store.db, request.account));
      return { ...stored, rights, public_url: publicUrl, code: (await findInvitation(store.db, code)) ? code : "" };
    },
  };
}

/** Says what accepting an invitation would give, and leaves it unused. */
export async function describeInvitation(
  db: AccessDatabase,
  code: string,
): Promise<{ account: string; rights: string; invited_by: string }> {
  const { account, inviter } = requireOpen(await findInvitation(db, code), Date.now());
  return { account: account.name, rights: await describeRights(db, account), invited_by: inviter.name };
}

export async function acceptInvitation(store: AccessStore, code: string): Promise<SignedIn> {
  // Anyone can send a code, so a wrong one is refused before the accounts stream is locked.
  const { account, rights } = await describeInvitation(store.db, code);
  const token = newToken();
  await store.systemCommand(
    ACCOUNTS,
    async (session) => {
      requireOpen(await findInvitation(session.trx, code), session.now);
      const invitations = session.trx.withTables<SignInTables>().updateTable("invitations");
      await invitations.set({ used: true }).where("account", "=", account).execute();
      await addSessionToken(session, token, { account, note: "Signed in by an invitation", lifetimeMs: SESSION_MS });
    },
    { actor: { account, label: "invitation" } },
  );
  return { token: token.secret, account, rights };
}

async function findInvitation(db: AccessDatabase, code: string): Promise<Invitation | undefined> {
  const row = await db
    .withTables<SignInTables>()
    .selectFrom("invitations")
    .select(["account", "invited_by", "expires_at", "position", "used"])
    .where("hash", "=", hashToken(code))
    .executeTakeFirst();
  if (!row) return undefined;
  return { ...row, account: await requireAccount(db, row.account), inviter: await requireAccount(db, row.invited_by) };
}

async function repositoryNamed(db: AccessDatabase, name: RepositoryName): Promise<RepositoryRow> {
  checkRepositoryName(name);
  const repository = await findRepository(db, fullName(name));
  if (!repository) throw repositoryNotFound();
  return repository;
}
