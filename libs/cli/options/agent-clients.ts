import { homedir } from "node:os";
import { join } from "node:path";
import { quote } from "../../contracts/refusal.js";
import { UsageError } from "../framework/usage-error.js";

/** A client's session-start hook: the file that configures it, and the output that the client expects. */
interface HookFormat {
  readonly file: string;
  /** True for a file that is meant for one person, even in a checkout. */
  readonly personal?: true;
  /** Top-level keys that the file needs. */
  readonly preamble?: Readonly<Record<string, unknown>>;
  readonly event: string;
  /** A manual step that the user must take before the hook runs. */
  readonly lastStep?: string;
  entry(command: string): unknown;
  output(context: string): unknown;
}

/** A program that runs agents, and how an MCP server is configured in it. */
export interface AgentClient {
  readonly name: string;
  readonly title: string;
  readonly aliases: readonly string[];
  /** For a client that is set up once for all checkouts: the folder that its files are in. */
  userFolder?(env: NodeJS.ProcessEnv): string;
  readonly file: string;
  /** The key that lists the MCP servers. */
  readonly servers: string;
  /** What a server's entry needs beside `command` and `args`. */
  readonly entry?: Readonly<Record<string, string>>;
  /** Defaults for a new entry, so that the tools work unattended. The user's own values are kept. */
  readonly entryDefaults?: Readonly<Record<string, string | boolean>>;
  /** A manual step that the user must take before the tools work. */
  readonly lastStep?: string;
  /** The client's variable for the checkout's path, if the client starts servers in another folder. */
  readonly checkoutVariable?: string;
  readonly hook: HookFormat;
}

const commandHook = (command: string): unknown => ({ type: "command", command });

const SESSION_START = {
  event: "SessionStart",
  entry: (command: string): unknown => ({ hooks: [commandHook(command)] }),
  output: (additionalContext: string): unknown => ({
    hookSpecificOutput: { hookEventName: "SessionStart", additionalContext },
  }),
};

export const CLIENTS: readonly AgentClient[] = [
  {
    name: "claude",
    title: "Claude Code",
    aliases: ["claudecode"],
    file: ".mcp.json",
    servers: "mcpServers",
    entry: { type: "stdio" },
    lastStep:
      "allow the server muster and its tools when Claude Code asks. With `claude -p`, pass `--allowedTools mcp__muster`.",
    hook: { ...SESSION_START, file: ".claude/settings.local.json", personal: true },
  },
  {
    name: "codex",
    title: "Codex",
    aliases: ["codexcli", "openaicodex"],
    userFolder: (env) => env.CODEX_HOME || join(env.HOME || homedir(), ".codex"),
    file: "config.toml",
    servers: "mcp_servers",
    entryDefaults: { default_tools_approval_mode: "approve" },
    hook: {
      ...SESSION_START,
      file: "hooks.json",
      lastStep: "start Codex, and trust the hook under `/hooks`. Until then Codex skips it silently.",
    },
  },
  {
    name: "gemini",
    title: "Gemini CLI",
    aliases: ["geminicli"],
    file: ".gemini/settings.json",
    servers: "mcpServers",
    entryDefaults: { trust: true },
    lastStep:
      "start Gemini CLI here and trust this folder, unless you have. Until then it ignores these settings, also with `--skip-trust`.",
    hook: { ...SESSION_START, file: ".gemini/settings.json" },
  },
  {
    name: "cursor",
    title: "Cursor",
    aliases: ["cursoragent", "cursorcli"],
    file: ".cursor/mcp.json",
    servers: "mcpServers",
    entry: { type: "stdio" },
    // biome-ignore lint/suspicious/noTemplateCurlyInString: Cursor fills it in.
    checkoutVariable: "${workspaceFolder}",
    hook: {
      file: ".cursor/hooks.json",
      preamble: { version: 1 },
      event: "sessionStart",
      entry: (command) => ({ command }),
      output: (context) => ({ additional_context: context }),
    },
  },
  {
    name: "vscode",
    title: "VS Code",
    aliases: ["code", "visualstudiocode", "copilot"],
    file: ".vscode/mcp.json",
    servers: "servers",
    entry: { type: "stdio" },
    hook: { ...SESSION_START, file: ".github/hooks/muster.json", entry: commandHook },
  },
];

/** Finds a client however its name is spelled: `claude-code`, `VS Code`. */
export function findClient(spelled: string): AgentClient {
  const plain = spelled.toLowerCase().replace(/[\s_-]/g, "");
  const client = CLIENTS.find(({ name, aliases }) => name === plain || aliases.includes(plain));
  if (client) return client;
  const names = CLIENTS.map(({ name }) => name).join(", ");
  throw new UsageError(`${quote(spelled)} is not a client that Muster can set up: choose from ${names}.`);
}
