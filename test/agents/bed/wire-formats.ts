import type { WireFormat } from "./steps.js";

const event = (data: { type: string; [key: string]: unknown }) =>
  `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;
const retryHeader = (seconds?: number) => (seconds === undefined ? {} : { "retry-after": String(seconds) });

function anthropicMessage(id, model, { input, cached = 0, output }, block, deltas, stop_reason) {
  const usage = { input_tokens: input - cached, ...(cached && { cache_read_input_tokens: cached }), output_tokens: 1 };
  return [
    event({
      type: "message_start",
      message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage },
    }) + event({ type: "content_block_start", index: 0, content_block: block }),
    ...deltas.map((delta) => event({ type: "content_block_delta", index: 0, delta })),
    event({ type: "content_block_stop", index: 0 }) +
      event({ type: "message_delta", delta: { stop_reason }, usage: { output_tokens: output } }) +
      event({ type: "message_stop" }),
  ];
}

/** Anthropic's Messages API. */
export const MESSAGES: WireFormat = {
  text(id, pieces, tokens, model) {
    const deltas = pieces.map((text) => ({ type: "text_delta", text }));
    return anthropicMessage(id, model, tokens, { type: "text", text: "" }, deltas, "end_turn");
  },
  toolCall(id, { name, input }, tokens, model, pauses) {
    const block = { type: "tool_use", id: `toolu_${id}`, name, input: {} };
    const pieces = [...Array(pauses).fill(" "), JSON.stringify(input)];
    const deltas = pieces.map((partial_json) => ({ type: "input_json_delta", partial_json }));
    return anthropicMessage(id, model, tokens, block, deltas, "tool_use");
  },
  atMaxTokens: (last) => last.replace(/"stop_reason":"\w+"/, '"stop_reason":"max_tokens"'),
  trouble(trouble, retryAfter) {
    const [status, type, message] = {
      overload: [529, "overloaded_error", "Overloaded"],
      rate_limit: [429, "rate_limit_error", "This request would exceed the rate limit for your organization"],
      quota: [400, "invalid_request_error", "You have reached your specified API usage limits"],
      credit: [400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API"],
      key: [401, "authentication_error", "invalid x-api-key"],
      forbidden: [403, "permission_error", "Your API key does not have permission to use the specified resource."],
      model: [404, "not_found_error", "model: made-up"],
      context: [400, "invalid_request_error", "prompt is too long: 1200000 tokens > 1000000 maximum"],
    }[trouble] as [number, string, string];
    return { status, headers: retryHeader(retryAfter), body: { type: "error", error: { type, message } } };
  },
};

function openAiResponse(id, { input, cached = 0, output }, item, middle = []) {
  const usage = {
    input_tokens: input,
    output_tokens: output,
    total_tokens: input + output,
    ...(cached && { input_tokens_details: { cached_tokens: cached } }),
  };
  return [
    event({ type: "response.created", response: { id: `resp_${id}` } }),
    ...middle,
    event({ type: "response.output_item.done", item }) +
      event({ type: "response.completed", response: { id: `resp_${id}`, usage } }),
  ];
}

/** OpenAI's Responses API. A call whose input is a string is one of a custom tool. */
export const RESPONSES: WireFormat = {
  text(id, pieces, tokens) {
    const item = (text) => ({
      type: "message",
      id: `msg_${id}`,
      role: "assistant",
      content: [{ type: "output_text", text }],
    });
    return openAiResponse(id, tokens, item(pieces.join("")), [
      event({ type: "response.output_item.added", item: item("") }),
      ...pieces.map((delta) => event({ type: "response.output_text.delta", item_id: `msg_${id}`, delta })),
    ]);
  },
  toolCall(id, { name, input }, tokens, _model, pauses) {
    const [namespace, tool] = name.includes(".") ? name.split(".") : ["functions", name];
    const call =
      typeof input === "string"
        ? { type: "custom_tool_call", input }
        : { type: "function_call", arguments: JSON.stringify(input) };
    const item = { ...call, id: `item_${id}`, call_id: `call_${id}`, namespace, name: tool };
    const type = `response.${typeof input === "string" ? "custom_tool_call_input" : "function_call_arguments"}.delta`;
    return openAiResponse(id, tokens, item, [
      event({ type: "response.output_item.added", item: { ...item, input: "", arguments: "" } }),
      ...Array(pauses).fill(event({ type, item_id: item.id, call_id: item.call_id, delta: " " })),
    ]);
  },
  atMaxTokens: (last) =>
    last
      .replaceAll("response.completed", "response.incomplete")
      .replace('"usage":', '"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},"usage":'),
  trouble(trouble, retryAfter) {
    if (trouble === "context") {
      const error = { code: "context_length_exceeded", message: "Your input exceeds the context window of this model" };
      return [event({ type: "response.failed", response: { id: "resp_failed", error } })];
    }
    const [status, type, code, message] = {
      overload: [503, "server_error", "server_is_overloaded", "The server is overloaded"],
      rate_limit: [429, "tokens", "rate_limit_exceeded", "Rate limit reached for tokens per min"],
      quota: [429, "usage_limit_reached", "usage_limit_reached", "The usage limit has been reached"],
      credit: [429, "insufficient_quota", "insufficient_quota", "You exceeded your current quota"],
      key: [401, "invalid_request_error", "invalid_api_key", "Incorrect API key provided"],
      forbidden: [403, "invalid_request_error", "unsupported_country_region_territory", "Country not supported"],
      model: [404, "invalid_request_error", "model_not_found", "The model `made-up` does not exist"],
    }[trouble] as [number, string, string, string];
    return { status, headers: retryHeader(retryAfter), body: { error: { type, code, message } } };
  },
};

export function geminiContent(part: object, tokens?: { input: number; cached?: number; output: number }): object {
  return {
    candidates: [{ content: { role: "model", parts: [part] }, ...(tokens && { finishReason: "STOP" }) }],
    ...(tokens && {
      usageMetadata: {
        promptTokenCount: tokens.input,
        cachedContentTokenCount: tokens.cached,
        candidatesTokenCount: tokens.output,
        totalTokenCount: tokens.input + tokens.output,
      },
    }),
  };
}

const data = (value: object) => `data: ${JSON.stringify(value)}\n\n`;
const detail = (type: string, fields: object) => ({ "@type": `type.googleapis.com/google.rpc.${type}`, ...fields });

/** Google's `generateContent`. */
export const GENERATE_CONTENT: WireFormat = {
  text: (_id, pieces, tokens) =>
    pieces.map((text, index) => data(geminiContent({ text }, index === pieces.length - 1 ? tokens : undefined))),
  toolCall: (_id, { name, input }, tokens) => [data(geminiContent({ functionCall: { name, args: input } }, tokens))],
  atMaxTokens: (last) => last.replace('"STOP"', '"MAX_TOKENS"'),
  trouble(trouble, retryAfter) {
    const quota = (quotaId: string) => detail("QuotaFailure", { violations: [{ quotaId }] });
    const exceeded = "You exceeded your current quota, please check your plan and billing details";
    const [code, status, message, ...details] = {
      overload: [503, "UNAVAILABLE", "The model is overloaded. Please try again later"],
      rate_limit: [429, "RESOURCE_EXHAUSTED", exceeded, quota("GenerateRequestsPerMinutePerProjectPerModel")],
      quota: [429, "RESOURCE_EXHAUSTED", exceeded, quota("GenerateRequestsPerDayPerProjectPerModel")],
      credit: [429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted"],
      key: [400, "INVALID_ARGUMENT", "API key not valid", detail("ErrorInfo", { reason: "API_KEY_INVALID" })],
      forbidden: [403, "PERMISSION_DENIED", "The caller does not have permission"],
      model: [404, "NOT_FOUND", "models/made-up is not found for API version v1beta"],
      context: [400, "INVALID_ARGUMENT", "The input token count exceeds the maximum number of tokens allowed"],
    }[trouble] as [number, string, string, ...object[]];
    if (retryAfter !== undefined) details.push(detail("RetryInfo", { retryDelay: `${retryAfter}s` }));
    return { status: code, body: { error: { code, status, message, details } } };
  },
};
