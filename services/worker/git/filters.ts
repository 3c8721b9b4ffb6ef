import type { JobSandboxes } from "../../../libs/checkout/sandbox/job-sandboxes.js";
import type { Sandbox } from "../../../libs/checkout/sandbox/sandbox.js";
import { shellQuote } from "../../../libs/common/text/shell-quote.js";
import type { Config, UserCheckout } from "./user-checkout.js";

/** A setting that holds a filter's shell command. Git LFS is left out: it runs nothing from the tree. */
const FILTER_COMMAND = /^filter\.(?!lfs\.)(.*)\.(clean|smudge|process)$/s;

/** Has the user's filters find their keys and settings in the user's own git folder, as they do in the checkout. */
export function withUserGitDir(config: Config, { commonDir }: UserCheckout): Config {
  const gitDir = shellQuote(commonDir);
  const prefix = `unset GIT_DIR GIT_INDEX_FILE GIT_OBJECT_DIRECTORY; test ! -d ${gitDir} || export GIT_DIR=${gitDir}; `;
  return config.map(([key, command]) => [key, needsShell(key, command) ? escapeFor(key, prefix) + command : command]);
}

/** Runs clean and smudge filters in a sandbox, because a filter may be a script that the agent has edited. */
export class FilterSandboxes {
  readonly #byFolder = new Map<string, Sandbox>();

  constructor(
    private readonly sandboxes: JobSandboxes,
    private readonly user: UserCheckout,
  ) {}

  /** Returns the settings that override the filters in `config`, for git commands that run in `folder`. */
  confine(config: Config, folder: string): Config {
    const commands = [...new Map(config)].filter(([key, command]) => needsShell(key, command));
    return commands.flatMap(([key, command]): Config => {
      const filter = `filter.${FILTER_COMMAND.exec(key)?.[1]}`;
      // Git replaces `%f` with a quoted path, so it is passed on as an argument.
      const script = key.endsWith(".process")
        ? command
        : command.replace(/%[%f]/g, (found) => (found === "%f" ? '"$1"' : "%"));
      const wrapped = this.#sandboxFor(folder).wrap(["sh", "-c", script, "filter"]).map(shellQuote).join(" ");
      const missing = ["clean", "smudge"]
        .map((side) => `${filter}.${side}`)
        .filter((side) => !config.some(([name]) => name === side));
      return [
        [key, key.endsWith(".process") ? wrapped : `${escapeFor(key, wrapped)} %f`],
        // Without this, git would store the unfiltered file when the sandbox keeps the filter from working.
        [`${filter}.required`, "true"],
        ...missing.map((side) => [side, "cat"] as const),
      ];
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#byFolder.values()].map((sandbox) => sandbox.close()));
  }

  #sandboxFor(folder: string): Sandbox {
    // Only the user's own filters may name files to expose. One that `setup` has configured may come from the agent.
    const words = this.user.config.flatMap(([key, command]) =>
      needsShell(key, command) ? command.split(/["'\s]+/) : [],
    );
    const request = { home: "agent", command: ["sh", ...words], env: this.user.environments.commands, read: [folder] };
    const sandbox = this.#byFolder.get(folder) ?? this.sandboxes.open(request);
    this.#byFolder.set(folder, sandbox);
    return sandbox;
  }
}

function needsShell(key: string, command: string): boolean {
  return FILTER_COMMAND.test(key) && command !== "" && command !== "cat";
}

/** In `clean` and `smudge`, git reads `%` as the start of a placeholder. */
function escapeFor(key: string, text: string): string {
  return key.endsWith(".process") ? text : text.replaceAll("%", "%%");
}
