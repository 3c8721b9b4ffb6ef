import { invalid } from "../../../libs/contracts/arguments.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { ForgeError } from "../../../libs/server/forge-api/forge-error.js";
import type { ThreadRef } from "../forge-clients/forge.js";
import type { ForgeConnection } from "../forges/connection.js";
import { threadIdOf } from "../threads/observe.js";
import type { LiveThread } from "./decide.js";

/** A forge repository that the operator has tied to one of Muster's. The forge's token is used for no other. */
export interface Tie {
  readonly connection: ForgeConnection;
  readonly repository: string;
}

export function tiesOf(connections: ReadonlyMap<string, ForgeConnection>, home: string): Tie[] {
  return [...connections.values()].flatMap((connection) =>
    [...connection.config.repositories]
      .filter(([, own]) => own.toLowerCase() === home.toLowerCase())
      .map(([repository]) => ({ connection, repository })),
  );
}

export function nameOf({ connection, repository }: Tie): string {
  return `${connection.name}:${repository}`;
}

/** The tie of this name or, with no name, the only one. */
export function chooseTie(ties: readonly Tie[], name: string): Tie {
  if (ties.length === 0) {
    const message = "No forge is tied to this repository: add one under `forges` in the server's configuration.";
    throw new Refusal("not_found", message);
  }
  const [tie, another] = ties.filter((one) => name === "" || nameOf(one).toLowerCase() === name.toLowerCase());
  if (tie && !another) return tie;
  throw invalid("forge_repository", `is ${quote(name)}: use one of ${ties.map(nameOf).join(", ")}`);
}

export async function readLive({ connection }: Tie, ref: ThreadRef): Promise<LiveThread> {
  const { name, forge } = connection;
  const [id, thread] = [threadIdOf(name, ref, forge.numbersOverlap), await forge.readThread(ref)];
  if (!thread)
    throw new Refusal("not_found", `${id} is gone from its forge: there is nothing left to do there.`, { id });
  return { ...thread, id, self: await connection.login() };
}

/**
 * Says what a forge's failure means to a worker: whether to wait, or to give up.
 *
 * @param advice For a request that the forge understood and turned down.
 */
export function asRefusal({ connection: { name, config } }: Tie, advice: string): (cause: unknown) => never {
  return (cause) => {
    if (!(cause instanceof ForgeError)) throw cause;
    const refuse = (reason: Refusal["reason"], words: string, metadata = {}): never => {
      throw new Refusal(reason, `The forge ${name} ${words}.`, { forge: name, ...metadata }, { cause });
    };
    if (cause.kind === "rate_limited") {
      const retry_after = `${Math.ceil(cause.retryAfterMs / 1000)}s`;
      refuse("rate_limited", `has limited Muster's calls: try again in ${retry_after}`, { retry_after });
    }
    if (cause.kind === "bad_token" || cause.kind === "forbidden")
      refuse(
        "forge_refused",
        `refused Muster's token (${cause.message}): put one that can write in ${config.token_env}`,
      );
    if (cause.status >= 400 && cause.status < 500) refuse("forge_refused", `said no (${cause.message}): ${advice}`);
    return refuse("unavailable", `is failing (${cause.message}): try again`);
  };
}
