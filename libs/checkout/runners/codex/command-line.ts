import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { TurnError } from "../errors.js";
import { mergeSettings, type Settings } from "../program-settings.js";

/** A runner's command, split into the app server's command line and the settings to send with each thread. */
export interface CodexCommand {
  readonly command: string[];
  /** The profile and all flags as nested tables. Codex applies dotted keys that overlap a table in a random order. */
  readonly config: Settings;
  /** The sandbox that the flags ask for. */
  readonly sandbox: string | undefined;
  readonly writableFolders: readonly string[];
  /** Flags that follow a wrapper not named `codex`. They may belong to the wrapper, so Muster does not read them. */
  readonly unreadFlags: readonly string[];
}

export const NO_SANDBOX = "danger-full-access";

const [TEXT, LIST, SWITCH] = [{ type: "string" }, { type: "string", multiple: true }, { type: "boolean" }] as const;

/** The app server acts on these flags, so they stay in the command. */
const SERVER_FLAGS = { config: { ...LIST, short: "c" }, enable: LIST, disable: LIST, "strict-config": SWITCH } as const;

/** The app server ignores these flags without an error, so Muster turns them into a thread's settings. */
const THREAD_FLAGS = {
  model: { ...TEXT, short: "m" },
  profile: { ...TEXT, short: "p" },
  sandbox: { ...TEXT, short: "s" },
  "ask-for-approval": { ...TEXT, short: "a" },
  ...{ oss: SWITCH, "local-provider": TEXT, "add-dir": LIST, search: SWITCH, "full-auto": SWITCH, yolo: SWITCH },
  ...{ "dangerously-bypass-approvals-and-sandbox": SWITCH, "dangerously-bypass-hook-trust": SWITCH },
  ...{ "no-alt-screen": SWITCH, "no-daemon": SWITCH },
} as const;

/** All other flags are refused. These are listed so that their values are not mistaken for a wrapper's arguments. */
const REFUSED_FLAGS = {
  ...({ cd: { ...TEXT, short: "C" }, image: { ...TEXT, short: "i" } } as const),
  ...{ env: TEXT, remote: TEXT, "remote-auth-token-env": TEXT },
};

function parseFlags(args: string[]): Required<ReturnType<typeof parseArgs>> {
  return parseArgs({
    args,
    options: { ...SERVER_FLAGS, ...THREAD_FLAGS, ...REFUSED_FLAGS },
    strict: false,
    tokens: true,
  });
}

/** Reads Codex's flags in a runner's command. It throws for a flag that Muster cannot honour. */
export async function readCommand(words: readonly string[], env: NodeJS.ProcessEnv): Promise<CodexCommand> {
  // The words before Codex's own name belong to a wrapper.
  const isCodex = (word: string, index: number): boolean =>
    /^codex(\.js|@.*)?$/.test(basename(word)) && parseFlags(words.slice(index + 1)).positionals.length === 0;
  const start = words.findIndex(isCodex) + 1 || words.length;
  const { values, tokens } = parseFlags(words.slice(start));
  const command = words.slice(0, start);
  const overrides: Settings[] = [];
  for (const token of tokens) {
    if (token.kind !== "option" || Object.hasOwn(THREAD_FLAGS, token.name)) continue;
    const { name, rawName, value } = token;
    if (!Object.hasOwn(SERVER_FLAGS, name)) throw new TurnError(`Muster cannot pass the flag ${rawName} on to Codex`);
    command.push(rawName, ...(value === undefined ? [] : [value]));
    if (value)
      overrides.push(name === "config" ? await readOverride(value) : { features: { [value]: name === "enable" } });
  }

  const { model, profile, oss, search, yolo, "local-provider": provider, "add-dir": folders = [] } = values;
  const { approval_policy, sandbox_mode, ...given } = mergeSettings(...overrides);
  if ((values["ask-for-approval"] ?? approval_policy ?? "never") !== "never")
    throw new TurnError("nobody can give an approval, so --ask-for-approval and approval_policy can only be never");
  const isUnsandboxed = yolo || values["dangerously-bypass-approvals-and-sandbox"];
  const isThreadFlag = (word: string): boolean =>
    word === "-m" || Object.hasOwn(THREAD_FLAGS, /^--([^=]+)/.exec(word)?.[1] ?? "");
  return {
    command,
    config: mergeSettings(typeof profile === "string" && (await readProfile(profile, env)), given, {
      ...(model && { model }),
      ...(oss && { model_provider: provider ?? "ollama" }),
      ...(search && { web_search: "live" }),
      ...(values["dangerously-bypass-hook-trust"] && { bypass_hook_trust: true }),
    }),
    sandbox: isUnsandboxed ? NO_SANDBOX : (values.sandbox ?? sandbox_mode)?.toString(),
    writableFolders: folders as string[],
    unreadFlags: words.some(isCodex) ? [] : words.filter(isThreadFlag),
  };
}

/** Reads `-c a.b=value` as Codex does: the value is TOML, or else plain text. */
async function readOverride(override: string): Promise<Settings> {
  const [, key = "", text = ""] = /^([^=]*)=(.*)$/s.exec(override) ?? [];
  const { value } = await parseToml(`value = ${text}`).catch(() => ({ value: text.trim() }));
  return nest([key.trim(), value]);
}

async function readProfile(name: string, env: NodeJS.ProcessEnv): Promise<Settings> {
  const file = join(env.CODEX_HOME || join(env.HOME || homedir(), ".codex"), `${name}.config.toml`);
  try {
    return mergeSettings(...Object.entries(await parseToml(readFileSync(file, "utf8"))).map(nest));
  } catch (error) {
    throw new TurnError(`the profile ${file} cannot be read: ${(error as Error).message}`);
  }
}

function nest([dottedKey, value]: [string, unknown]): Settings {
  return dottedKey.split(".").reduceRight((inner, key) => ({ [key]: inner }), value) as Settings;
}

async function parseToml(text: string): Promise<Settings> {
  const { getStaticTOMLValue, parseTOML } = await import("toml-eslint-parser");
  return getStaticTOMLValue(parseTOML(text));
}
