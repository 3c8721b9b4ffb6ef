import * as z from "zod";
import type { ApiSettings } from "../../../domain/settings/runner-settings.js";
import { TurnError } from "../errors.js";
import { tokens } from "../json.js";
import type { ActiveTurn, Reply } from "../turn.js";
import { callApi, type Provider } from "./api-call.js";
import { askOverHttp, type Completion } from "./http-turn.js";

export const OPENAI: Provider = {
  baseUrl: "https://api.openai.com/v1",
  path: "/chat/completions",
  keyName: "OPENAI_API_KEY",
  headers: (key) => ({ ...(key && { authorization: `Bearer ${key}` }) }),
};

const choiceSchema = z.object({
  message: z.object({ content: z.string().nullish() }),
  finish_reason: z.string().nullish(),
});

const completionSchema = z.object({
  model: z.string().catch(""),
  choices: z.tuple([choiceSchema], z.unknown()),
  usage: z
    .object({
      prompt_tokens: tokens,
      completion_tokens: tokens,
      prompt_tokens_details: z.object({ cached_tokens: tokens }).nullish(),
    })
    .nullish(),
});

/** Runs a turn through the chat completions API of OpenAI or of a compatible server. */
export function askOpenAi(settings: ApiSettings, turn: ActiveTurn): Promise<Reply> {
  return askOverHttp(settings, turn, async (messages, maxTokens): Promise<Completion> => {
    const request = {
      model: settings.model,
      messages: [{ role: "system", content: turn.system }, ...messages],
      max_completion_tokens: maxTokens,
    };
    const { model, choices, usage } = await callApi(OPENAI, settings, turn, request, completionSchema);
    const [{ message, finish_reason }] = choices;
    return {
      text: message.content ?? "",
      model,
      usage: usage
        ? {
            inputTokens: usage.prompt_tokens,
            cachedTokens: usage.prompt_tokens_details?.cached_tokens,
            outputTokens: usage.completion_tokens,
          }
        : undefined,
      incomplete:
        finish_reason === "stop" ? undefined : new TurnError(`its answer stopped at ${finish_reason}`, "cut_off"),
    };
  });
}
