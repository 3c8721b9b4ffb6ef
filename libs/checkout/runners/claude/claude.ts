import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../../../common/files/scratch-folder.js";
import type { AgentSettings } from "../../../domain/settings/runner-settings.js";
import { AGENT_GRACE_MS, flag, type RunningProgram, readLines, withProgram } from "../program.js";
import { type ActiveTurn, type Reply, type Tools, toolHeaders, trustsFolder } from "../runner.js";
import { splitCost } from "../session-cost.js";
import { ClaudeStream, USAGE_REQUEST } from "./stream.js";

const STREAMING = [
  ...["-p", "--input-format", "stream-json", "--output-format", "stream-json"],
  ...["--verbose", "--include-partial-messages"],
];

const ENVIRONMENT = {
  // For versions that do not know `client_composed`.
  CLAUDE_CODE_DISABLE_FILE_MENTIONS: "1",
  // Without this it gives up on a long `Retry-After`, and does not say how long that was.
  CLAUDE_CODE_RETRY_WATCHDOG: "1",
};

/** Claude Code. Only an implementer on a trusted branch gets the folder's own settings, hooks and CLAUDE.md. */
export async function askClaude({ command = ["claude"], model }: AgentSettings, turn: ActiveTurn): Promise<Reply> {
  const scratch = scratchFolder();
  const write = (name: string, text: string): string => {
    writeFileSync(join(scratch.path, name), text, { mode: 0o600 });
    return join(scratch.path, name);
  };
  try {
    const args = [
      ...STREAMING,
      ...flag(
        turn.task === "implement" ? "--append-system-prompt-file" : "--system-prompt-file",
        write("system.md", turn.system),
      ),
      ...permissions(turn),
      ...(trustsFolder(turn) ? [] : ["--setting-sources", "user", "--disable-slash-commands"]),
      ...flag("--mcp-config", turn.tools && write("mcp.json", mcpConfig(turn.tools))),
      "--strict-mcp-config",
      ...flag("--model", model),
      ...flag("--resume", splitCost(turn.session).id),
    ];
    const env = { ...ENVIRONMENT, ...turn.env, ...(!trustsFolder(turn) && { CLAUDE_CODE_DISABLE_ATTACHMENTS: "1" }) };
    turn.allowSilence();
    return await withProgram([...command, ...args], { ...turn, env, graceMs: AGENT_GRACE_MS }, (program) =>
      converse(program, turn),
    );
  } finally {
    await scratch.remove();
  }
}

function permissions({ task, untrusted }: ActiveTurn): string[] {
  if (task !== "implement")
    return ["--tools", task === "judge" ? "" : "Read,Grep,Glob", "--permission-mode", "dontAsk"];
  const tools = untrusted
    ? ["--allowedTools", "mcp__muster", "--tools", "Read,Grep,Glob,Edit,Write"]
    : ["--allowedTools", "Bash,mcp__muster"];
  return ["--permission-mode", "acceptEdits", ...tools];
}

/** `alwaysLoad` puts the tools into the first request. Otherwise the agent has to search for them. */
function mcpConfig(tools: Tools): string {
  const muster = { type: "http", url: tools.url, headers: toolHeaders(tools), alwaysLoad: true };
  return JSON.stringify({ mcpServers: { muster } });
}

async function converse(program: RunningProgram, turn: ActiveTurn): Promise<Reply> {
  const send = (message: object): void => void program.stdin.write(`${JSON.stringify(message)}\n`);
  const control = (subtype: string): void =>
    send({ type: "control_request", request_id: subtype, request: { subtype } });
  const stream = new ClaudeStream(turn);
  readLines(program, (line) => {
    stream.read(line);
    // It goes on until its background tasks are done, and prints one more result after each.
    if (stream.hasResult) program.stdin.end();
  });
  turn.signal.addEventListener("abort", () => control("interrupt"));

  if (turn.session) control(USAGE_REQUEST);
  // `client_composed` keeps the prompt plain text: `@path`, `@agent-name` and `/command` are not acted on.
  send({ type: "user", client_composed: true, message: { role: "user", content: turn.prompt } });
  return stream.reply(await program.exit);
}
