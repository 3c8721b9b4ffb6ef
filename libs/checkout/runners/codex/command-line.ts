import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { Fault } from "../failure.js";

export type CodexConfig = Record<string, unknown>;

/** Flags that `codex exec` acts on, and that the app server ignores or refuses. */
const THREAD_FLAGS = {
  model: { type: "string", short: "m" },
  profile: { type: "string", short: "p" },
  oss: { type: "boolean" },
  "local-provider": { type: "string" },
  "add-dir": { type: "string", multiple: true },
  search: { type: "boolean" },
} as const;

/** Takes those flags out of a runner's command, and returns the configuration that means the same. */
export async function splitCommand(
  command: readonly string[],
  env: NodeJS.ProcessEnv,
): Promise<{ command: string[]; config: CodexConfig }> {
  // The words before Codex's own name belong to a wrapper.
  const start = command.findLastIndex((word) => /^codex(\.js|@.*)?$/.test(basename(word))) + 1 || command.length;
  const args = command.slice(start);
  const parsed = parseArgs({ args, options: THREAD_FLAGS, strict: false, tokens: true });
  const taken = parsed.tokens.flatMap((token) => {
    if (token.kind !== "option" || !Object.hasOwn(THREAD_FLAGS, token.name)) return [];
    return token.value === undefined || token.inlineValue ? [token.index] : [token.index, token.index + 1];
  });
  const { model, profile, oss, search, "local-provider": provider, "add-dir": folders } = parsed.values;
  return {
    command: [...command.slice(0, start), ...args.filter((_, index) => !taken.includes(index))],
    config: {
      ...(typeof profile === "string" && (await readProfile(profile, env))),
      ...(model && { model }),
      ...(oss && { model_provider: provider ?? "ollama" }),
      ...(folders && { "sandbox_workspace_write.writable_roots": folders }),
      ...(search && { web_search: "live" }),
    },
  };
}

async function readProfile(name: string, env: NodeJS.ProcessEnv): Promise<CodexConfig> {
  const file = join(env.CODEX_HOME || join(env.HOME || homedir(), ".codex"), `${name}.config.toml`);
  const { getStaticTOMLValue, parseTOML } = await import("toml-eslint-parser");
  try {
    return getStaticTOMLValue(parseTOML(readFileSync(file, "utf8")));
  } catch (error) {
    throw new Fault(`the profile ${file} cannot be read: ${(error as Error).message}`);
  }
}
