import { type AccessRule, type Actor, Role, type Run, Scope } from "../../../libs/contracts/index.js";
import type { CallContext, RepositoryAccess, RepositoryName } from "../../../libs/contracts/internal.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { repositoryArchived } from "../../../libs/domain/access/archived.js";
import { agentLabelOf } from "../../../libs/domain/runs/agent-label.js";
import { findCaller, findRepository, findRepositoryById, findTokenId } from "../access/lookups.js";
import { checkRepositoryName, fullName } from "../access/names.js";
import { type Caller, namesRepository, requireRole, requireValidToken } from "../access/permissions.js";
import { type FindActiveRun, runEnded } from "../access/run-tokens.js";
import type { AccessDatabase, RepositoryRow, TokenRow } from "../access/tables.js";
import { AccessCache } from "./access-cache.js";

const RECHECK_MS = 1_000;

/** Decides who is calling and what they may do, when a call starts and for as long as it runs. */
export class AccessControl {
  readonly #cache = new AccessCache();
  readonly #rechecks = new Set<() => void>();

  constructor(
    private readonly db: AccessDatabase,
    private readonly findActiveRun: FindActiveRun,
  ) {}

  async authenticate(token: string | undefined): Promise<Caller> {
    if (!token) {
      const message = 'The call has no token: send "authorization: Bearer <token>", or set MUSTER_TOKEN.';
      throw new Refusal("unauthenticated", message);
    }
    const id = await this.#cache.get(`secret ${token}`, () => findTokenId(this.db, token));
    return id === undefined ? requireValidToken(undefined, Date.now()) : this.#caller(id);
  }

  /** Checks the caller's role, and returns the repository that the call names, if it names one. */
  async authorize(
    caller: Caller,
    rule: AccessRule,
    named: () => RepositoryName,
    changesContent: boolean,
  ): Promise<RepositoryAccess | undefined> {
    if (!namesRepository(rule)) return undefined;
    const name = named();
    if (rule.scope === Scope.SCOPE_ANY_REPOSITORY && name.owner === "" && name.name === "") return undefined;
    checkRepositoryName(name);
    return requireAccess(caller, await this.#repository(fullName(name)), rule.role, changesContent);
  }

  /**
   * Returns who a call is credited to. A run's token always acts as that run's agent, whatever label the call gives. The
   * run is read without the cache, so that no call starts after the run has ended.
   */
  async actorOf({ account, token }: Caller, label: string): Promise<Actor> {
    if (token.run_id === "") return { account: account.name, label };
    const run = await this.#activeRunOf(token);
    if (!run) throw runEnded(token.run_id);
    return { account: account.name, label: agentLabelOf(run.agent || "worker"), run_id: run.id };
  }

  /** Returns a running call's context with its current access. Refuses an invalid token, or a role below `minRole`. */
  async refresh(context: CallContext, minRole = Role.ROLE_READ, changesContent = false): Promise<CallContext> {
    const caller = await this.#caller(context.token_id);
    // The id is used, because the name may have passed to another repository since the call began.
    const id = context.repository?.id;
    const row = id ? await this.#cache.get(`repository id ${id}`, () => findRepositoryById(this.db, id)) : undefined;
    const repository = id ? requireAccess(caller, row, minRole, changesContent) : undefined;
    return { ...context, repository, visible: caller.visible };
  }

  /** Calls `onRefusal` when a running call loses its access. Returns a function that stops watching. */
  watch(context: CallContext, minRole: Role, changesContent: boolean, onRefusal: (error: unknown) => void): () => void {
    const recheck = (): void => void this.refresh(context, minRole, changesContent).catch(onRefusal);
    const timer = setInterval(recheck, RECHECK_MS);
    this.#rechecks.add(recheck);
    return () => {
      clearInterval(timer);
      this.#rechecks.delete(recheck);
    };
  }

  /** Must be called when a token, a role or a repository has changed. */
  invalidate(): void {
    this.#cache.clear();
    for (const recheck of this.#rechecks) recheck();
  }

  async #caller(tokenId: string): Promise<Caller> {
    const found = await this.#cache.get(`caller ${tokenId}`, () => findCaller(this.db, tokenId));
    const caller = requireValidToken(found, Date.now());
    const { token } = caller;
    if (token.run_id !== "" && !(await this.#cache.get(`run ${tokenId}`, () => this.#activeRunOf(token))))
      throw runEnded(token.run_id);
    return caller;
  }

  #activeRunOf({ repository_ids: [repositoryId = ""], run_id }: TokenRow): Promise<Run | undefined> {
    return this.findActiveRun(repositoryId, run_id);
  }

  /** A missing repository is cached too, so that response times do not tell it from a hidden one. */
  #repository(name: string): Promise<RepositoryRow | undefined> {
    return this.#cache.get(`repository ${name}`, () => findRepository(this.db, name));
  }
}

function requireAccess(
  caller: Caller,
  repository: RepositoryRow | undefined,
  minRole: Role,
  changesContent: boolean,
): RepositoryAccess {
  const access = requireRole(caller, repository, minRole);
  if (changesContent && repository?.archived) throw repositoryArchived(access.full_name);
  return access;
}
