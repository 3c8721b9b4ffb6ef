import { runProcess } from "../../common/process.js";
import { Refusal } from "../../contracts/refusal.js";

export interface RunOptions {
  readonly input?: string | Uint8Array;
  readonly env?: NodeJS.ProcessEnv;
  /** Another folder to run in. */
  readonly cwd?: string;
  /** Exit codes other than 0 that do not count as a failure. */
  readonly allow?: readonly number[];
  /** Kills git once it has printed more than this. The output is then marked `truncated`. */
  readonly maxBytes?: number;
  readonly signal?: AbortSignal | undefined;
}

export interface Output {
  readonly code: number;
  readonly stdout: Buffer;
  readonly stderr: string;
  readonly truncated: boolean;
}

/** The variables that would change what a pathspec matches, or what a diff shows. */
const DIFF_VARIABLES = /^GIT_(\w+_PATHSPECS|DIFF_OPTS|EXTERNAL_DIFF)$/;
/** The variables that git sets for its hooks, which would point another git process at this repository. */
const LOCATION_VARIABLES =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)$/;
/** Finds the cause in git's stderr. A rejected push explains itself on a ` !` line, before a generic error. */
const CAUSE = /^(?:fatal:|error:| !) (.*)/m;

/** Returns an environment for a program that runs in another repository. */
export function withoutGitLocation(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return without(env, LOCATION_VARIABLES);
}

/** Runs git in one folder, with arguments and never through a shell. */
export class Git {
  readonly env: NodeJS.ProcessEnv;

  constructor(
    readonly cwd: string,
    env: NodeJS.ProcessEnv,
    /** Settings such as `core.hooksPath=/dev/null`, which override every configuration file. */
    private readonly settings: readonly string[] = [],
  ) {
    this.env = { ...without(env, DIFF_VARIABLES), GIT_NO_REPLACE_OBJECTS: "1" };
  }

  async run(args: readonly string[], { env, allow = [], ...options }: RunOptions = {}): Promise<Output> {
    options.signal?.throwIfAborted();
    const settings = ["core.quotePath=false", ...this.settings].flatMap((setting) => ["-c", setting]);
    const exit = await runProcess("git", [...settings, ...args], {
      cwd: this.cwd,
      ...options,
      env: { ...this.env, ...env },
    });
    const { stdout, stderr, truncated, error } = exit;
    if (error) {
      options.signal?.throwIfAborted();
      const message = `git cannot be started (${error.message}): install it.`;
      throw new Refusal("invalid_argument", message, {}, { cause: error });
    }
    const code = exit.code ?? -1;
    if (truncated || code === 0 || allow.includes(code)) return { code, truncated, stdout, stderr };
    const cause = CAUSE.exec(stderr)?.[1] ?? (stderr.split("\n")[0] || `exit code ${code}`);
    const message = `git ${args[0]} failed in ${this.cwd} (${cause}): fix that, then run this again.`;
    throw new Refusal("invalid_argument", message);
  }

  /** Runs git and returns its output, without the final line break. */
  async text(args: readonly string[], options?: RunOptions): Promise<string> {
    return (await this.run(args, options)).stdout.toString().replace(/\n$/, "");
  }
}

function without(env: NodeJS.ProcessEnv, names: RegExp): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));
}
