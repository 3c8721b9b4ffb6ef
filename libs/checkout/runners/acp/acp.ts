import * as z from "zod";
import type { AcpSettings } from "../../../domain/settings/runner-settings.js";
import { isProviderError } from "../errors.js";
import { tokens } from "../json.js";
import { classifyError } from "../provider-error.js";
import { RunningTotal } from "../running-total.js";
import { splitCost, withCost } from "../session-cost.js";
import type { ActiveTurn, Reply } from "../turn.js";
import { checkStopReason, promptAgent } from "./prompt.js";

/** Usage is not yet a stable part of ACP. Agents disagree on whether `inputTokens` includes cached tokens. */
const usageSchema = z.object({ totalTokens: tokens, inputTokens: tokens, outputTokens: tokens });

/** Runs a turn with any agent that speaks the Agent Client Protocol (ACP). */
export async function askAcp(settings: AcpSettings, turn: ActiveTurn): Promise<Reply> {
  const { id, spentUsd } = splitCost(turn.session);
  const { session, model, response, updates } = await promptAgent(
    settings.command,
    { ...turn, session: id },
    {
      model: settings.model,
      permits: () => true,
      onSession: (opened) => turn.emit({ type: "session", session: withCost(opened, spentUsd) }),
    },
  );
  const reported = usageSchema.safeParse((response as { usage?: unknown }).usage).data;
  const { totalTokens = 0, inputTokens = 0, outputTokens = 0 } = reported ?? {};
  const usage = { inputTokens: Math.max(inputTokens, totalTokens - outputTokens), outputTokens };
  // A total below the cost already counted means that the agent has started counting from zero again.
  const before = { costUsd: (updates.costUsd ?? 0) >= spentUsd ? spentUsd : 0 };
  new RunningTotal(turn).raiseTo({ ...usage, costUsd: updates.costUsd }, before);
  checkStopReason(response);
  // Some agents return a provider's error as their answer, and end the turn normally.
  const error = classifyError({ message: updates.answer });
  if (updates.toolUpdates === 0 && usage.outputTokens === 0 && isProviderError(error.kind)) throw error;
  return { text: updates.answer, session: withCost(session, updates.costUsd ?? spentUsd), model };
}
