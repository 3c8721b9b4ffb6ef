import { basename } from "node:path";
import type { AcpSettings } from "../../../domain/settings/runner-settings.js";
import { checkStopReason, promptAgent } from "../acp/prompt.js";
import { TurnError } from "../errors.js";
import type { ActiveTurn, Reply } from "../turn.js";
import { readExport } from "./export.js";
import { OpencodeLog } from "./log.js";

const ENVIRONMENT = {
  // opencode retries a provider's errors without end, and reports them only in its log.
  OPENCODE_PRINT_LOGS: "1",
  OPENCODE_LOG_LEVEL: "INFO",
  // The request for a title costs tokens that opencode records nowhere.
  OPENCODE_CONFIG_CONTENT: JSON.stringify({ agent: { title: { disable: true } } }),
};

export function isOpencode(command: readonly string[]): boolean {
  return command.includes("acp") && command.some((word) => /^opencode\b/.test(basename(word)));
}

/** Runs opencode over ACP. The protocol leaves out most tokens and how the answer ended, so those come from its export. */
export async function askOpencode({ command, model }: AcpSettings, given: ActiveTurn): Promise<Reply> {
  const log = new OpencodeLog(given);
  const turn = { ...given, env: { ...ENVIRONMENT, ...given.env }, signal: AbortSignal.any([given.signal, log.signal]) };
  const startedAt = Date.now();
  let session = "";
  const [prompted] = await Promise.allSettled([
    promptAgent(command, turn, {
      model,
      permits: () => true,
      onSession(id) {
        session = id;
        turn.emit({ type: "session", session });
      },
      onLogLine: (line, updates) => log.read(line, updates),
    }),
  ]);
  const exportedError = session ? await readExport(command, session, startedAt, turn) : undefined;
  if (prompted.status === "rejected") {
    const error: unknown = prompted.reason;
    throw (error instanceof TurnError && error.kind === "failed" && exportedError) || error;
  }
  if (exportedError) throw exportedError;
  checkStopReason(prompted.value.response);
  return { text: prompted.value.updates.answer, session, model: prompted.value.model };
}
