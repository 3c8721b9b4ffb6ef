import { Git, withoutGitLocation } from "../../../libs/checkout/git/git.js";
import { openRepository, type Repository } from "../../../libs/checkout/git/repository.js";
import type { Environments } from "../model/environment.js";

/** Git settings in the order that git reads them. A key may occur more than once, and the last value counts. */
export type Config = readonly (readonly [key: string, value: string])[];

/** The checkout that the worker was started in. The worker reads its settings, and works elsewhere. */
export interface UserCheckout extends Repository {
  /** As it was when the worker started. */
  readonly config: Config;
  readonly environments: Environments;
}

/** The worker's git runs no hooks and leaves no process behind. */
export const UNATTENDED = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];

/** The returned `git` has the worker's whole environment, including the user's credentials. */
export async function openUserCheckout(
  root: string,
  workerEnv: NodeJS.ProcessEnv,
  environments: Environments,
): Promise<UserCheckout> {
  const env = { ...withoutGitLocation(workerEnv), GIT_TERMINAL_PROMPT: "0" };
  const git = new Git(root, env, UNATTENDED);
  const [repository, config] = await Promise.all([openRepository(root, env), readConfig(git)]);
  return { ...repository, git, config, environments };
}

/** Returns the settings that `git` runs with or, if `text` is given, those in that text. Invalid text has none. */
export async function readConfig(git: Git, text?: string): Promise<Config> {
  const options = text === undefined ? {} : { input: text, allow: [128] };
  const listed = await git.text(
    ["config", "--list", "-z", ...(text === undefined ? [] : ["--file=-", "--no-includes"])],
    options,
  );
  return listed
    .split("\0")
    .filter(Boolean)
    .map((entry) => {
      const [key = "", ...lines] = entry.split("\n");
      return [key, lines.length > 0 ? lines.join("\n") : "true"];
    });
}

export function configValue(config: Config, key: string): string | undefined {
  return config.findLast(([name]) => name === key)?.[1];
}

export function pickConfig(config: Config, keys: RegExp): Config {
  return config.filter(([key]) => keys.test(key));
}

/** The text of a configuration file that has these settings. */
export function configText(config: Config): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const lines = config.map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/s.exec(key) ?? [];
    return `[${section}${subsection === undefined ? "" : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
  });
  return lines.join("");
}
