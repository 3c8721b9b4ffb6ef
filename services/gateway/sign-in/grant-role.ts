import type { Actor, Member } from "../../../libs/contracts/index.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import { decideAddMember } from "../access/decisions.js";
import type { AccessStore } from "../access/projection.js";
import { readMembership } from "../access/repository-handlers.js";

/** Gives an account a role, as one step of letting it in. The caller has checked the right to do so. */
export function grantRole(store: AccessStore, repository: StreamName, member: Member, actor: Actor): Promise<void> {
  return store.systemCommand(
    repository,
    async ({ trx, append }) =>
      append(...decideAddMember(await readMembership(trx, repository.id, member.account), member.role)),
    { actor },
  );
}
