import * as z from "zod";
import type { ApiSettings } from "../../../domain/settings/runner-settings.js";
import { TurnError } from "../errors.js";
import { tokens } from "../json.js";
import type { ActiveTurn, Reply } from "../turn.js";
import { callApi, type Provider } from "./api-call.js";
import { askOverHttp, type Completion } from "./http-turn.js";

const DEFAULT_MAX_TOKENS = 16_000;
const CACHED = { type: "ephemeral" };

export const ANTHROPIC: Provider = {
  baseUrl: "https://api.anthropic.com",
  path: "/v1/messages",
  keyName: "ANTHROPIC_API_KEY",
  headers: (key) => ({ "anthropic-version": "2023-06-01", ...(key && { "x-api-key": key }) }),
};

export const messageUsage = z
  .object({
    input_tokens: tokens,
    cache_creation_input_tokens: tokens,
    cache_read_input_tokens: tokens,
    output_tokens: tokens,
  })
  .transform((usage) => ({
    inputTokens: usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens,
    cachedTokens: usage.cache_read_input_tokens,
    outputTokens: usage.output_tokens,
  }))
  .optional()
  .catch(undefined);

const messageSchema = z.object({
  model: z.string().catch(""),
  content: z.array(z.object({ type: z.string(), text: z.string().optional() })),
  stop_reason: z.string().nullable(),
  usage: messageUsage,
});

/** Runs a turn through Anthropic's Messages API, with prompt caching for the system prompt. */
export function askAnthropic(settings: ApiSettings, turn: ActiveTurn): Promise<Reply> {
  const system = [{ type: "text", text: turn.system, cache_control: CACHED }];
  return askOverHttp(settings, turn, async (messages, maxTokens): Promise<Completion> => {
    const request = { model: settings.model, max_tokens: maxTokens ?? DEFAULT_MAX_TOKENS, system, messages };
    const { model, content, stop_reason, usage } = await callApi(ANTHROPIC, settings, turn, request, messageSchema);
    const text = content.map((block) => (block.type === "text" ? block.text : "")).join("");
    return { text, model, usage, incomplete: stopReasonError(stop_reason) };
  });
}

/** Returns the error for a `stop_reason`, or undefined if the answer is complete. */
export function stopReasonError(reason: string | null): TurnError | undefined {
  if (reason === "end_turn" || reason === "stop_sequence") return undefined;
  const kind = reason === "model_context_window_exceeded" ? "context_full" : "cut_off";
  return new TurnError(`its answer stopped at ${reason}`, kind);
}
