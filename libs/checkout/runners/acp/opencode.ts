import { basename } from "node:path";
import * as z from "zod";
import type { AcpSettings } from "../../../domain/settings/runner-settings.js";
import { Fault, isProviderTrouble } from "../failure.js";
import { runProgram } from "../program.js";
import { providerFault } from "../provider-error.js";
import type { ActiveTurn, Reply } from "../runner.js";
import { readJson, tokens } from "../wire.js";
import { checkStopReason, promptAgent } from "./prompt.js";

const ENVIRONMENT = {
  // It retries a provider's errors for ever, and tells of them only in its log.
  OPENCODE_PRINT_LOGS: "1",
  OPENCODE_LOG_LEVEL: "INFO",
  // The request for a title costs tokens that it records nowhere.
  OPENCODE_CONFIG_CONTENT: JSON.stringify({ agent: { title: { disable: true } } }),
};

/** A step logs `process` once, and `stream` for each time that it sends its request. */
const LOG_LINE = /message=(process|stream|"stream error") .*?session\.id=(\S+)(?:.* error\.error="(.*)")?/g;
const EXPORT_MS = 60_000;

const exportShape = z.object({
  messages: z.array(
    z.object({
      info: z.object({
        time: z.object({ created: z.number() }),
        cost: z.number().catch(0),
        tokens: z
          .object({
            input: tokens,
            output: tokens,
            reasoning: tokens,
            cache: z.object({ read: tokens, write: tokens }),
          })
          .optional(),
      }),
      /** A subagent's tool call names the session that it ran in. */
      parts: z.array(
        z
          .object({ state: z.object({ metadata: z.object({ sessionId: z.string() }) }) })
          .optional()
          .catch(undefined),
      ),
    }),
  ),
});

export function isOpencode(command: readonly string[]): boolean {
  return command.includes("acp") && command.some((word) => /^opencode\b/.test(basename(word)));
}

/** opencode over ACP. There it reports only the tokens of a turn's last request, so they are read from its own record. */
export async function askOpencode({ command, model }: AcpSettings, given: ActiveTurn): Promise<Reply> {
  const turn = { ...given, env: { ...ENVIRONMENT, ...given.env } };
  const startedAt = Date.now();
  const retries = new Retries(turn);
  let session = "";
  try {
    const prompted = await promptAgent(command, turn, {
      model,
      permits: () => true,
      onSession(id) {
        session = id;
        turn.emit({ type: "session", session });
      },
      onStderr(text, updates) {
        // What a cut stream has brought is no part of the answer.
        if (retries.read(text) && updates) updates.answer = "";
      },
    });
    checkStopReason(prompted.response);
    return { text: prompted.updates.answer, session, model: prompted.model };
  } finally {
    if (session) await emitUsage(command.slice(0, command.lastIndexOf("acp")), session, startedAt, turn);
  }
}

/** Finds the provider's errors in opencode's log. A cut stream may show only as a request that is sent again. */
class Retries {
  readonly #lastLines = new Map<string, string>();

  constructor(private readonly turn: Pick<ActiveTurn, "emit">) {}

  /** Returns whether a request has been sent again. */
  read(log: string): boolean {
    let isRepeated = false;
    for (const [, line = "", session = "", message] of log.matchAll(LOG_LINE)) {
      const last = this.#lastLines.get(session) ?? "process";
      this.#lastLines.set(session, line);
      isRepeated ||= line === "stream" && last !== "process";
      const wasCut = line === "stream" && last === "stream";
      const fault = wasCut ? new Fault("the stream was cut", "unavailable") : message && providerFault({ message });
      if (fault && isProviderTrouble(fault.kind)) this.turn.emit({ type: "retry", fault });
    }
    return isRepeated;
  }
}

async function emitUsage(program: readonly string[], root: string, since: number, turn: ActiveTurn): Promise<void> {
  const sessions = new Set([root]);
  for (const session of sessions) {
    turn.allowSilence();
    // The turn's signal may have fired already, and a stopped turn has used tokens too.
    const options = { ...turn, signal: AbortSignal.timeout(EXPORT_MS) };
    const printed = await runProgram([...program, "export", session], "", options).catch(() => undefined);
    const record = readJson(printed?.stdout ?? "", exportShape);
    if (!record)
      turn.emit({ type: "warning", text: "`opencode export` failed, so this turn's tokens are not counted." });
    for (const { info, parts } of record?.messages.filter(({ info }) => info.time.created >= since) ?? []) {
      for (const part of parts) if (part) sessions.add(part.state.metadata.sessionId);
      if (!info.tokens) continue;
      const { input, output, reasoning, cache } = info.tokens;
      const usage = { inputTokens: input + cache.read + cache.write, outputTokens: output + reasoning };
      turn.emit({ type: "usage", usage: { ...usage, costUsd: info.cost } });
    }
  }
}
