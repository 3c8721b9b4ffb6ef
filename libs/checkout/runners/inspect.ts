import * as z from "zod";
import type { CommandSettings } from "../../domain/settings/runner-settings.js";
import { withAcpAgent } from "./acp/client.js";
import { chooseModel } from "./acp/prompt.js";
import { inspectCodex } from "./codex/inspect.js";
import { TurnError } from "./errors.js";
import { untrustedEnvironment } from "./gemini/restrictions.js";
import { readJson } from "./json.js";
import type { ProgramSettings } from "./locate.js";
import { inspectOpencode } from "./opencode/inspect.js";
import { isOpencode } from "./opencode/opencode.js";
import { type ProgramOptions, runProgram } from "./program.js";
import { TESTED, type TestedProgram } from "./tested-versions.js";

export interface Inspection {
  readonly title: string;
  readonly version: string;
  /** The version of this program that Muster's tests run, if they run any. */
  readonly tested: TestedProgram | undefined;
  /** The problems that keep the program from working, each with its fix. */
  readonly missing: readonly string[];
}

type Agent = Exclude<ProgramSettings, CommandSettings>;

/** Starts an agent program and checks its set-up without calling a model. Throws if the program does not start. */
export async function inspectAgent(
  { kind, model }: Agent,
  command: readonly string[],
  options: ProgramOptions,
): Promise<Inspection> {
  if (kind === "acp") {
    const { sessionModel, ...found } = await inspectAcp(command, model, options);
    if (!isOpencode(command)) return { ...found, tested: undefined };
    const missing = [...found.missing, ...(await inspectOpencode(command, model, sessionModel, options))];
    return { ...found, missing, tested: TESTED.opencode };
  }
  const { stdout, failure } = await runProgram([...command, "--version"], "", options);
  if (failure) throw new TurnError(failure);
  const version = /\d+\.\d+\.\d+\S*/.exec(stdout)?.[0] ?? "";
  const missing = await { claude: inspectClaude, codex: inspectCodex, gemini: inspectGemini }[kind](command, options);
  return { title: TESTED[kind].title, version, tested: TESTED[kind], missing };
}

async function inspectClaude(command: readonly string[], options: ProgramOptions): Promise<readonly string[]> {
  const { stdout } = await runProgram([...command, "auth", "status"], "", options);
  const status = readJson(stdout, z.object({ loggedIn: z.boolean() }));
  return status?.loggedIn === false ? ['It is not signed in: set ANTHROPIC_API_KEY, or run "claude auth login".'] : [];
}

async function inspectGemini(command: readonly string[], options: ProgramOptions): Promise<readonly string[]> {
  const env = untrustedEnvironment(options.env);
  return (await inspectAcp([...command, "--acp"], undefined, { ...options, env })).missing;
}

function inspectAcp(
  command: readonly string[],
  model: string | undefined,
  options: ProgramOptions,
): Promise<Omit<Inspection, "tested"> & { readonly sessionModel: string }> {
  return withAcpAgent(command, options, async (connection) => {
    const { agentInfo, agentCapabilities: can } = connection.initialized;
    const missing: string[] = [];
    let sessionModel = "";
    try {
      const { sessionId, configOptions } = await connection.agent.request("session/new", {
        cwd: options.cwd,
        mcpServers: [],
      });
      sessionModel = await chooseModel(connection, sessionId, configOptions ?? [], model);
    } catch (error) {
      missing.push(
        `It cannot start a conversation (${(error as Error).message.replace(/\.$/, "")}): check its sign-in and its model.`,
      );
    }
    if (!can?.mcpCapabilities?.http)
      missing.push("It cannot reach an MCP server over HTTP, so it gets none of Muster's tools.");
    return {
      title: agentInfo?.title ?? agentInfo?.name ?? "An ACP agent",
      version: agentInfo?.version ?? "",
      missing,
      sessionModel,
    };
  });
}
