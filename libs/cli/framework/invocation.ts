import { resolveConnection } from "../../client/connection.js";
import { createJsonClient, type JsonClient } from "../../client/json-client.js";
import { findRepository, type RepositoryName } from "../../client/repository.js";
import { openTerminal, type Terminal } from "../terminal/terminal.js";
import { UsageError } from "./usage-error.js";

/** One run of a command: its parsed command line, and what its handler needs. */
export interface Invocation<Options = unknown> {
  /** The arguments in the order of the usage. An optional one that was left out is missing. */
  readonly args: readonly string[];
  readonly options: Options;
  readonly json: boolean;
  /** The value of `--repo`. */
  readonly repoFlag: string | undefined;
  readonly env: NodeJS.ProcessEnv;
  readonly cwd: string;
  readonly terminal: Terminal;
  /** The client looks for the server on its first call. */
  readonly client: JsonClient;
  /** Returns the repository in use, or throws a `UsageError` if there is none. */
  repository(): Promise<RepositoryName>;
}

/** Adds this process's environment, terminal and client to a parsed command line. */
export function createInvocation<Options>(
  typed: Pick<Invocation<Options>, "args" | "options" | "json" | "repoFlag">,
): Invocation<Options> {
  const { env } = process;
  const cwd = process.cwd();
  const terminal = openTerminal(env);
  let repository: RepositoryName | undefined;
  return {
    ...typed,
    env,
    cwd,
    terminal,
    client: createJsonClient(() => resolveConnection(env), terminal.warn),
    async repository() {
      repository ??= await findRepository({ flag: typed.repoFlag, env, cwd });
      if (repository) return repository;
      throw new UsageError(
        "No repository is chosen: pass --repo OWNER/NAME, set MUSTER_REPO, or run `muster init OWNER/NAME` in a checkout.",
        "invalid_repository",
      );
    },
  };
}
