import { isAbsolute, join } from "node:path";
import type { Json } from "../../support/call.js";
import type { Files } from "../../support/folder.js";
import type { Action, ToolCall, WireFormat } from "./steps.js";
import { GENERATE_CONTENT, MESSAGES, RESPONSES } from "./wire-formats.js";

export const DUMMY_KEY = "dummy-key-for-the-scripted-model";

/** A real agent program, as the scripted model has to know it. */
export interface AgentProgram {
  name: string;
  /** Its entry in muster.yaml. */
  runner: Json;
  wire: WireFormat;
  /** Points it at the model, switches its other traffic off, and keeps its retries short. */
  setUp(url: string): { env: NodeJS.ProcessEnv; home: Files };
  /** The names of the tools that a request offers. */
  toolsIn(body: Json): string[];
  /** The program's own tool for an action. */
  toolCall(action: Action, body: Json): ToolCall;
  /** The answer to a request that it makes on the side, such as for a title. Undefined for any other request. */
  sideAnswer?(body: Json): string | undefined;
}

/** Some tools take only whole paths, and the request says where the program works. */
function inFolder(path: string, body: Json): string {
  const [, folder = ""] = /[wW]orking directory: (\/.*?)\\n/.exec(JSON.stringify(body)) ?? [];
  return isAbsolute(path) ? path : join(folder, path);
}

const namesOf = (tools = []) => tools.map(({ name }) => name);

export const CLAUDE: AgentProgram = {
  name: "claude",
  runner: { kind: "claude" },
  wire: MESSAGES,
  setUp: (url) => ({
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: DUMMY_KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_MAX_RETRIES: "2",
    },
    home: {},
  }),
  toolsIn: ({ tools }) => namesOf(tools),
  toolCall(action, body) {
    if ("run" in action) return { name: "Bash", input: { command: action.run } };
    if ("read" in action) return { name: "Read", input: { file_path: inFolder(action.read, body) } };
    if ("muster" in action) return { name: `mcp__muster__${action.muster}`, input: action.input };
    return { name: "Write", input: { file_path: inFolder(action.write, body), content: action.content } };
  },
};

export const CODEX: AgentProgram = {
  name: "codex",
  runner: { kind: "codex" },
  wire: RESPONSES,
  setUp: (url) => ({
    env: { OPENAI_API_KEY: DUMMY_KEY },
    home: {
      ".codex/config.toml": `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false }

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1
`,
    },
  }),
  /** Its newer models get their tools in the input, and most of them as functions of a script that `exec` runs. */
  toolsIn({ tools = [], input }) {
    const groups = [...tools, ...input.flatMap((item) => item.tools ?? [])];
    return groups
      .flatMap((group) => group.tools ?? group)
      .flatMap(({ name, type, description = "" }) => [
        name ?? type,
        ...Array.from(description.matchAll(/^### `(\w+)`/gm), ([, inner]) => inner),
      ]);
  },
  toolCall(action) {
    const script = (call: string) => ({ name: "exec", input: `text(await ${call})` });
    const command = (cmd: string) => script(`tools.exec_command(${JSON.stringify({ cmd, yield_time_ms: 30_000 })})`);
    if ("run" in action) return command(action.run);
    if ("read" in action) return script(`tools.read_file(${JSON.stringify({ path: action.read })})`);
    if ("muster" in action) {
      const tool = `ALL_TOOLS.find(({ name }) => /^mcp__muster(_run)?__${action.muster}$/.test(name)).name`;
      return script(`tools[${tool}](${JSON.stringify(action.input)})`);
    }
    const lines = action.content.trimEnd().replace(/^/gm, "+");
    const patch = `*** Begin Patch\n*** Add File: ${action.write}\n${lines}\n*** End Patch`;
    return script(`tools.apply_patch(${JSON.stringify(patch)})`);
  },
};

export const GEMINI: AgentProgram = {
  name: "gemini",
  runner: { kind: "gemini" },
  wire: GENERATE_CONTENT,
  setUp: (url) => ({
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: DUMMY_KEY },
    home: {
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
      }),
    },
  }),
  toolsIn: ({ tools = [] }) => tools.flatMap((group) => namesOf(group.functionDeclarations)),
  toolCall(action) {
    if ("run" in action) return { name: "run_shell_command", input: { command: action.run } };
    if ("read" in action) return { name: "read_file", input: { file_path: action.read } };
    if ("muster" in action) return { name: `mcp_muster_${action.muster}`, input: action.input };
    return { name: "write_file", input: { file_path: action.write, content: action.content } };
  },
  // With no model named, a router chooses one for each prompt.
  sideAnswer: ({ generationConfig }) =>
    generationConfig?.responseMimeType === "application/json"
      ? JSON.stringify({ complexity_reasoning: "Simple", complexity_score: 10 })
      : undefined,
};

export const OPENCODE: AgentProgram = {
  name: "opencode",
  runner: { kind: "acp", command: ["opencode", "acp"] },
  wire: MESSAGES,
  setUp: (url) => ({
    env: { ANTHROPIC_API_KEY: DUMMY_KEY, OPENCODE_DISABLE_MODELS_FETCH: "1" },
    home: {
      ".config/opencode/opencode.json": JSON.stringify({
        model: "anthropic/claude-sonnet-4-5",
        autoupdate: false,
        provider: { anthropic: { options: { baseURL: `${url}/v1` } } },
      }),
    },
  }),
  toolsIn: ({ tools }) => namesOf(tools),
  toolCall(action, body) {
    if ("run" in action) return { name: "bash", input: { command: action.run, description: "Run it" } };
    if ("read" in action) return { name: "read", input: { filePath: inFolder(action.read, body) } };
    if ("muster" in action) return { name: `muster_${action.muster}`, input: action.input };
    return { name: "write", input: { filePath: inFolder(action.write, body), content: action.content } };
  },
  sideAnswer: ({ system }) => (JSON.stringify(system ?? "").includes("title generator") ? "A title" : undefined),
};

/** Those that have an adapter of their own, and so can review. */
export const NATIVE = [CLAUDE, CODEX, GEMINI];
export const PROGRAMS = [...NATIVE, OPENCODE];
