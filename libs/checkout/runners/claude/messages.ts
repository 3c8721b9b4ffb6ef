import * as z from "zod";
import { messageUsage } from "../api/anthropic.js";
import { optional, text, tokens } from "../json.js";

const number = optional(z.number());

const modelUsage = z.object({
  inputTokens: tokens,
  cacheReadInputTokens: tokens,
  cacheCreationInputTokens: tokens,
  outputTokens: tokens,
});
const usageByModel = z.record(z.string(), modelUsage).catch({});

const block = z.object({
  type: z.string(),
  text,
  id: text,
  name: text,
  input: z.unknown().optional(),
  tool_use_id: text,
  content: z.unknown().optional(),
  is_error: z.boolean().catch(false),
});

const system = z.object({
  type: z.literal("system"),
  subtype: z.string(),
  session_id: text,
  mcp_servers: z.array(z.object({ name: text, status: text })).catch([]),
  error: text,
  error_status: number,
  retry_delay_ms: number,
  task_id: text,
  task_type: text,
  summary: text,
  tasks: z.array(z.object({ task_type: text })).catch([]),
});

const streamEvent = z.object({
  type: z.literal("stream_event"),
  event: z.object({
    type: z.string(),
    message: z.object({ id: text }).optional(),
    delta: z.object({ text, stop_reason: text }).optional(),
    usage: z.object({ output_tokens: tokens }).optional(),
  }),
});

const message = z.object({
  type: z.enum(["assistant", "user"]),
  message: z.object({ id: text, content: z.array(block).catch([]), usage: messageUsage }),
  /** Set if the message comes from a subagent. */
  parent_tool_use_id: text,
  /** Set if the message is an API error that Claude Code presents as an answer. */
  error: text,
});

const result = z.object({
  type: z.literal("result"),
  subtype: z.string(),
  is_error: z.boolean().catch(false),
  api_error_status: number,
  errors: z.array(z.string()).catch([]),
  result: text,
  session_id: text,
  stop_reason: text,
  total_cost_usd: number,
  modelUsage: usageByModel,
});

const usageResponse = z.object({
  type: z.literal("control_response"),
  response: z.object({
    response: z.object({ session: z.object({ total_cost_usd: z.number(), model_usage: usageByModel }) }),
  }),
});

const rateLimit = z.object({
  type: z.literal("rate_limit_event"),
  rate_limit_info: z.object({ status: text, resetsAt: number }),
});

/** The lines of Claude Code's `stream-json` that Muster reads. */
export const lineSchema = z.discriminatedUnion("type", [
  system,
  streamEvent,
  message,
  result,
  usageResponse,
  rateLimit,
]);

export type SystemLine = z.output<typeof system>;
export type StreamEventLine = z.output<typeof streamEvent>;
export type MessageLine = z.output<typeof message>;
export type ResultLine = z.output<typeof result>;
export type UsageByModel = z.output<typeof usageByModel>;
