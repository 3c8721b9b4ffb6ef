import { invalid } from "../../../../libs/contracts/arguments.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { hasName, type RepositoryNames } from "../../../../libs/domain/access/repository-names.js";
import { ForgeError } from "../../../../libs/server/forge-api/forge-error.js";
import type { ForgeConnection } from "../../forge-clients/connection.js";
import type { LiveThread } from "../../model/decide-write.js";
import type { ThreadRef } from "../../model/forge/thread.js";
import { threadIdOf } from "../../model/ids.js";

/** A forge repository that the configuration maps to a Muster repository. The forge's token is used for no other. */
export interface MappedRepository {
  readonly connection: ForgeConnection;
  readonly repository: string;
}

export function mappedRepositories(
  connections: ReadonlyMap<string, ForgeConnection>,
  target: RepositoryNames,
): MappedRepository[] {
  return [...connections.values()].flatMap((connection) =>
    [...connection.config.repositories]
      .filter(([, own]) => hasName(target, own))
      .map(([repository]) => ({ connection, repository })),
  );
}

export function nameOf({ connection, repository }: MappedRepository): string {
  return `${connection.name}:${repository}`;
}

/** Returns the repository with this name. An empty name is allowed if only one repository is mapped. */
export function chooseRepository(mapped: readonly MappedRepository[], name: string): MappedRepository {
  if (mapped.length === 0) {
    const message = "No forge is mapped to this repository: add one under `forges` in the server's configuration.";
    throw new Refusal("not_found", message);
  }
  const [found, another] = mapped.filter((one) => name === "" || nameOf(one).toLowerCase() === name.toLowerCase());
  if (found && !another) return found;
  throw invalid("forge_repository", `is ${quote(name)}: use one of ${mapped.map(nameOf).join(", ")}`);
}

export async function readLive({ connection }: MappedRepository, ref: ThreadRef): Promise<LiveThread> {
  const { name, forge } = connection;
  const [id, thread] = [threadIdOf(name, ref, forge.numbersOverlap), await forge.readThread(ref)];
  if (!thread)
    throw new Refusal(
      "not_found",
      `${id} has been deleted on its forge, or moved to another repository: there is nothing left to do there.`,
      { id },
    );
  return { ...thread, id, self: await connection.login() };
}

/**
 * Returns a `catch` handler that turns a forge's error into the refusal that tells a worker to retry or to give up.
 *
 * @param advice What to check if the forge understood the request and rejected it.
 */
export function asRefusal(
  { connection: { name, tokenAdvice }, repository }: MappedRepository,
  advice: string,
): (cause: unknown) => never {
  return (cause) => {
    if (!(cause instanceof ForgeError)) throw cause;
    const refuse = (reason: Refusal["reason"], words: string, metadata = {}): never => {
      throw new Refusal(reason, `The forge ${name} ${words}.`, { forge: name, ...metadata }, { cause });
    };
    if (cause.kind === "rate_limited") {
      const retry_after_seconds = String(Math.ceil(cause.retryAfterMs / 1000));
      const retry_after = `${retry_after_seconds}s`;
      refuse("rate_limited", `has limited Muster's calls: try again in ${retry_after}`, {
        retry_after,
        retry_after_seconds,
      });
    }
    const moved = `has moved ${repository} or this thread (${cause.message}): if the repository has a new name, put that in the server's configuration`;
    if (cause.kind === "moved") refuse("forge_refused", moved);
    const badToken = `refused Muster's token (${cause.message}): it must be able to write, so ${tokenAdvice}`;
    if (cause.kind === "bad_token" || cause.kind === "forbidden") refuse("forge_refused", badToken);
    if (cause.status >= 400 && cause.status < 500)
      refuse("forge_refused", `rejected the request (${cause.message}): ${advice}`);
    return refuse("unavailable", `is failing (${cause.message}): try again`);
  };
}
