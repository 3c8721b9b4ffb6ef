import * as z from "zod";
import type { CommandSettings } from "../../domain/settings/runner-settings.js";
import { TurnError } from "./errors.js";
import { PROGRESS } from "./events.js";
import { optional, readJson, tokens } from "./json.js";
import { runProgram } from "./program.js";
import type { ActiveTurn, Reply } from "./turn.js";

/** The exit code EX_TEMPFAIL from sysexits.h. */
const RATE_LIMITED = 75;

const usageSchema = z.object({ input_tokens: tokens, output_tokens: tokens, cost_usd: optional(z.number()) });

const answerSchema = z.object({
  text: z.string(),
  session: z.string().nullish(),
  model: z.string().nullish(),
  usage: optional(usageSchema),
});

/** Runs a turn with a program that reads `{task, system, prompt, session}` and prints `{text, session, model}`. */
export async function askCommand({ command }: CommandSettings, turn: ActiveTurn): Promise<Reply> {
  const { task, system, prompt, session } = turn;
  const input = `${JSON.stringify({ task, system, prompt, session })}\n`;
  const { stdout, code, failure } = await runProgram(command, input, {
    ...turn,
    onStdout: () => turn.emit(PROGRESS),
    onStderr: (text) => turn.emit({ type: "output", text }),
  });
  if (failure) throw new TurnError(failure, code === RATE_LIMITED ? "rate_limited" : "failed");
  const answer = readJson(stdout, answerSchema);
  if (!answer) throw new TurnError('it did not print one whole JSON object with a "text"');
  turn.emit({ type: "text", text: answer.text });
  if (answer.usage) {
    const { input_tokens: inputTokens, output_tokens: outputTokens, cost_usd: costUsd } = answer.usage;
    turn.emit({ type: "usage", usage: { inputTokens, outputTokens, costUsd } });
  }
  return { text: answer.text, session: answer.session ?? "", model: answer.model ?? "" };
}
