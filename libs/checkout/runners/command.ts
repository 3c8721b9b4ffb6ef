import * as z from "zod";
import type { CommandSettings } from "../../domain/settings/runner-settings.js";
import { PROGRESS } from "./events.js";
import { Fault } from "./failure.js";
import { runProgram } from "./program.js";
import type { ActiveTurn, Reply } from "./runner.js";
import { readJson, tokens } from "./wire.js";

/** EX_TEMPFAIL. */
const RATE_LIMITED = 75;

const usageShape = z
  .object({ input_tokens: tokens, output_tokens: tokens, cost_usd: z.number().optional().catch(undefined) })
  .transform((usage) => ({
    inputTokens: usage.input_tokens,
    outputTokens: usage.output_tokens,
    costUsd: usage.cost_usd,
  }));

const answerShape = z.object({
  text: z.string(),
  session: z.string().nullish(),
  model: z.string().nullish(),
  usage: usageShape.optional().catch(undefined),
});

/** Any program that reads `{task, system, prompt, session}` and prints `{text, session, model}`. */
export async function askCommand({ command }: CommandSettings, turn: ActiveTurn): Promise<Reply> {
  const { task, system, prompt, session } = turn;
  const input = `${JSON.stringify({ task, system, prompt, session })}\n`;
  const { stdout, code, failure } = await runProgram(command, input, {
    ...turn,
    onStdout: () => turn.emit(PROGRESS),
    onStderr: (text) => turn.emit({ type: "output", text }),
  });
  if (failure) throw new Fault(failure, code === RATE_LIMITED ? "rate_limited" : "failed");
  const answer = readJson(stdout, answerShape);
  if (!answer) throw new Fault('it did not print one whole JSON object with a "text"');
  turn.emit({ type: "text", text: answer.text });
  if (answer.usage) turn.emit({ type: "usage", usage: answer.usage });
  return { text: answer.text, session: answer.session ?? "", model: answer.model ?? "" };
}
