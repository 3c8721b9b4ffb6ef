import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AgentSettings } from "../../../domain/settings/runner-settings.js";
import { AGENT_GRACE_MS, flag, type RunningProgram, readLines, withProgram } from "../program.js";
import { splitCost } from "../session-cost.js";
import { type ActiveTurn, type McpAccess, type Reply, toolHeaders, trustsFolder } from "../turn.js";
import { restrictCommand } from "./restrictions.js";
import { ClaudeStream, USAGE_REQUEST } from "./stream.js";

const STREAMING = [
  ...["-p", "--input-format", "stream-json", "--output-format", "stream-json"],
  ...["--verbose", "--include-partial-messages"],
];

const ENVIRONMENT = {
  // This variable turns off `@path` mentions in versions that do not support `client_composed`.
  CLAUDE_CODE_DISABLE_FILE_MENTIONS: "1",
  // Without this variable, Claude Code gives up on a long `Retry-After` and does not report its value.
  CLAUDE_CODE_RETRY_WATCHDOG: "1",
};

/** How long to wait for the agent's background commands after the agent has answered. */
const BACKGROUND_WAIT_MS = 30_000;

/** Runs a turn with Claude Code. Only a trusted implementer gets the folder's settings, hooks and CLAUDE.md. */
export async function askClaude(settings: AgentSettings, turn: ActiveTurn, scratch: string): Promise<Reply> {
  const { command = ["claude"], model } = settings;
  const write = (name: string, text: string): string => {
    writeFileSync(join(scratch, name), text, { mode: 0o600 });
    return join(scratch, name);
  };
  const restricted = trustsFolder(turn) ? undefined : restrictCommand(command, turn);
  const systemFlag = turn.task === "implement" ? "--append-system-prompt-file" : "--system-prompt-file";
  const args = [
    ...STREAMING,
    ...flag(systemFlag, write("system.md", turn.system)),
    ...permissions(turn, command),
    ...flag("--settings", restricted && write("settings.json", JSON.stringify(restricted.settings))),
    ...flag("--mcp-config", turn.tools && write("mcp.json", mcpConfig(turn.tools))),
    "--strict-mcp-config",
    ...flag("--model", model),
    ...flag("--resume", splitCost(turn.session).id),
  ];
  const env = { ...ENVIRONMENT, ...turn.env, ...(restricted && { CLAUDE_CODE_DISABLE_ATTACHMENTS: "1" }) };
  turn.allowSilence();
  const started = [...(restricted?.command ?? command), ...args];
  return withProgram(started, { ...turn, env, graceMs: AGENT_GRACE_MS }, (program) => exchangeMessages(program, turn));
}

function permissions({ task, untrusted }: ActiveTurn, command: readonly string[]): string[] {
  if (task !== "implement")
    return ["--tools", task === "judge" ? "" : "Read,Grep,Glob", "--permission-mode", "dontAsk"];
  const tools = untrusted
    ? ["--allowedTools", "mcp__muster", "--tools", "Read,Grep,Glob,Edit,Write"]
    : ["--allowedTools", "Bash,mcp__muster"];
  const hasOwnMode = !untrusted && command.some((word) => word.startsWith("--permission-mode"));
  return hasOwnMode ? tools : ["--permission-mode", "acceptEdits", ...tools];
}

/** `alwaysLoad` puts the tools into the first request. Otherwise the agent has to search for them. */
function mcpConfig(tools: McpAccess): string {
  const muster = { type: "http", url: tools.url, headers: toolHeaders(tools), alwaysLoad: true };
  return JSON.stringify({ mcpServers: { muster } });
}

async function exchangeMessages(program: RunningProgram, turn: ActiveTurn): Promise<Reply> {
  const send = (message: object): void => void program.stdin.write(`${JSON.stringify(message)}\n`);
  const control = (subtype: string): void =>
    send({ type: "control_request", request_id: subtype, request: { subtype } });
  const stream = new ClaudeStream(turn);
  const waitMs = Math.min(BACKGROUND_WAIT_MS, turn.silenceMs ?? BACKGROUND_WAIT_MS);
  let timer: NodeJS.Timeout | undefined;
  // Claude Code waits for its background commands and answers again after each, but a dev server never exits.
  const stoppedWaiting = new Promise<undefined>((resolve) =>
    readLines(program, (line) => {
      stream.read(line);
      if (stream.hasResult) program.stdin.end();
      if (stream.waitsOnlyForCommands) {
        turn.allowSilence();
        timer ??= setTimeout(() => resolve(undefined), waitMs);
      } else {
        clearTimeout(timer);
        timer = undefined;
      }
    }),
  );
  turn.signal.addEventListener("abort", () => control("interrupt"));

  if (turn.session) control(USAGE_REQUEST);
  // `client_composed` keeps the prompt plain text: `@path`, `@agent-name` and `/command` are not acted on.
  send({ type: "user", client_composed: true, message: { role: "user", content: turn.prompt } });
  const exit = await Promise.race([program.exit, stoppedWaiting]);
  clearTimeout(timer);
  if (!exit)
    turn.emit({ type: "warning", text: "The agent left a command running in the background, which is stopped." });
  return stream.reply(exit?.failure);
}
