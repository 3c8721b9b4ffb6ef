import { readdirSync, readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { addressOf } from "./hosts.js";
import type { UserFolders } from "./user-folders.js";

/** `other` is a program that Muster does not know. It gets only the hosts that the environment and its command name. */
export type AgentName = "claude" | "codex" | "gemini" | "opencode" | "other";

/** What an agent program needs from outside the sandbox. */
export interface AgentNeeds {
  /** Paths to read. */
  readonly settings: readonly string[];
  /** Files to read and write, because a program replaces its OAuth refresh token each time that it uses the token. */
  readonly signIn: readonly string[];
  /** The contents of files for the private home, by their places in it. */
  readonly copies: Readonly<Record<string, string>>;
  readonly hosts: readonly string[];
}

interface KnownAgent {
  readonly folder: string;
  /** Matches the entries of `folder` that are settings. The rest, such as other projects' transcripts, stays hidden. */
  readonly settings: RegExp;
  readonly signIn: readonly string[];
  readonly hosts: readonly string[];
}

const ANTHROPIC = ["api.anthropic.com", "platform.claude.com", "console.anthropic.com"];
const OPENAI = ["api.openai.com", "auth.openai.com", "chatgpt.com"];
const GOOGLE = ["generativelanguage", "cloudcode-pa", "oauth2"].map((name) => `${name}.googleapis.com`);

const AGENTS: Readonly<Record<Exclude<AgentName, "other">, KnownAgent>> = {
  claude: {
    folder: ".claude",
    settings: /^(settings\.json|CLAUDE\.md|agents|commands|hooks|rules|skills|output-styles)$/,
    signIn: [".claude/.credentials.json"],
    hosts: ANTHROPIC,
  },
  codex: {
    folder: ".codex",
    settings: /^((.*\.)?config\.toml|\.env|AGENTS(\.override)?\.md|hooks\.json|prompts|rules)$/,
    signIn: [".codex/auth.json"],
    hosts: OPENAI,
  },
  gemini: {
    folder: ".gemini",
    settings: /^(settings\.json|\.env|GEMINI\.md|commands|policies|skills)$/,
    signIn: ["oauth_creds", "google_accounts", "gemini-credentials"].map((name) => `.gemini/${name}.json`),
    hosts: GOOGLE,
  },
  opencode: {
    folder: ".config/opencode",
    settings: /^((opencode|config)\.jsonc?|AGENTS\.md|(agent|command|skill)s?)$/,
    signIn: [".local/share/opencode/auth.json"],
    hosts: [...ANTHROPIC, ...OPENAI, ...GOOGLE, "openrouter.ai", "opencode.ai", "models.dev"],
  },
};

/** `.claude.json` also lists every project and the user's MCP servers, so only its account is copied. */
const CLAUDE_ACCOUNT = ["oauthAccount", "primaryApiKey", "customApiKeyResponses", "hasCompletedOnboarding", "userID"];

const FILE_VARIABLES = ["GOOGLE_APPLICATION_CREDENTIALS", "OPENCODE_CONFIG", "GEMINI_CLI_SYSTEM_SETTINGS_PATH"];
const MODEL_VARIABLE = /^(ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|GOOGLE|CODE_ASSIST|OPENCODE)_/;
/** Finds a base URL in JSON, TOML, a `.env` file or a flag. */
const BASE_URL = /(?:base[_-]?url|CODE_ASSIST_ENDPOINT)["']?\s*[:= ]\s*["']?(\w+:\/\/[^\s"',}]+)/gi;

export function agentNeeds(
  name: AgentName,
  command: readonly string[],
  env: NodeJS.ProcessEnv,
  user: UserFolders,
): AgentNeeds {
  const known = name === "other" ? undefined : AGENTS[name];
  const settings = [
    ...(known ? settingsOf(known, user) : []),
    ...FILE_VARIABLES.map((variable) => env[variable] ?? "").filter((path) => isAbsolute(path)),
  ];
  const texts = [
    command.join(" "),
    ...Object.entries(env).flatMap(([variable, value]) =>
      MODEL_VARIABLE.test(variable) ? `${variable}=${value}` : [],
    ),
    ...[...settings, ...command.slice(1)].filter((path) => /^\/.*\.(jsonc?|toml|env)$/.test(path)).map(readSettings),
  ];
  const baseUrls = texts.flatMap((text) => Array.from(text.matchAll(BASE_URL), ([, url = ""]) => url));
  return {
    settings,
    signIn: known?.signIn.map((place) => user.pathOf(place)) ?? [],
    copies: name === "claude" ? claudeAccount(user) : {},
    hosts: [...(known?.hosts.map((host) => `${host}:443`) ?? []), ...baseUrls.flatMap((url) => addressOf(url) ?? [])],
  };
}

function settingsOf({ folder, settings }: KnownAgent, user: UserFolders): string[] {
  try {
    const names = readdirSync(user.pathOf(folder)).filter((name) => settings.test(name));
    return names.map((name) => user.pathOf(`${folder}/${name}`));
  } catch {
    return [];
  }
}

/** Returns a file's text without its comment lines, or nothing if it cannot be read. */
function readSettings(path: string): string {
  try {
    return readFileSync(path, "utf8").replace(/^\s*(#|\/\/).*/gm, "");
  } catch {
    return "";
  }
}

function claudeAccount(user: UserFolders): Record<string, string> {
  try {
    const all: object = JSON.parse(readFileSync(user.pathOf(".claude.json"), "utf8"));
    const account = Object.entries(all).filter(([key]) => CLAUDE_ACCOUNT.includes(key));
    return { ".claude.json": JSON.stringify(Object.fromEntries(account)) };
  } catch {
    return {};
  }
}
