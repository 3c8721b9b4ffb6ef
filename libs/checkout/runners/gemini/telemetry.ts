import { closeSync, openSync, readSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import * as z from "zod";
import { isPermanent } from "../../../domain/runs/provider-errors.js";
import { isProviderError, TurnError } from "../errors.js";
import { readJson, tokens } from "../json.js";
import { classifyError } from "../provider-error.js";
import type { ActiveTurn } from "../turn.js";

const POLL_MS = 500;
/** The file holds one indented JSON object after another. */
const RECORD_END = "\n}\n";

const recordSchema = z.object({
  attributes: z.object({
    "event.name": z.enum(["gemini_cli.api_response", "gemini_cli.api_error"]),
    /** The role is `main` for the agent's own requests, and something else for the router or a subagent. */
    role: z.string().catch("main"),
    model: z.string().catch(""),
    input_token_count: tokens,
    cached_content_token_count: tokens,
    output_token_count: tokens,
    thoughts_token_count: tokens,
    /** The chunks of the answer as JSON. The record's own `finish_reasons` says "stop" for a chunk that has none. */
    response_text: z.string().catch(""),
    status_code: z.number().optional().catch(undefined),
    error: z.string().catch(""),
  }),
});

const toolsSchema = z.object({ attributes: z.object({ "gen_ai.tool.definitions": z.string().min("[{}]".length) }) });

const chunksSchema = z.array(
  z.object({
    candidates: z.array(z.object({ finishReason: z.string().optional() })).catch([]),
    promptFeedback: z.object({ blockReason: z.string().optional() }).optional(),
  }),
);

/** Gemini CLI has given up on an answer that it found empty or malformed. */
const gaveUpSchema = z.object({
  attributes: z.object({
    "event.name": z.literal("gemini_cli.chat.content_retry_failure"),
    final_error_type: z.string(),
  }),
});

const errorSchema = z.object({ error: z.object({ message: z.string() }) });

/**
 * Follows the file that Gemini CLI writes its telemetry to. Only that file has each request's tokens as they are used
 * (also for the router and for a failed turn), how each answer ended, and a provider's full error.
 */
export class Telemetry {
  readonly env: NodeJS.ProcessEnv;
  /** `model`, `incomplete` and `error` describe the agent's last request. */
  model = "";
  incomplete: TurnError | undefined;
  error: TurnError | undefined;
  /** The tool definitions of the first request that had any, as JSON. */
  tools = "";
  readonly #descriptor: number;
  readonly #poll = setInterval(() => this.#read(), POLL_MS);
  readonly #decoder = new StringDecoder();
  #rest = "";

  constructor(
    file: string,
    private readonly turn: Pick<ActiveTurn, "emit">,
  ) {
    this.#descriptor = openSync(file, "w+", 0o600);
    this.env = {
      GEMINI_TELEMETRY_ENABLED: "true",
      GEMINI_TELEMETRY_TARGET: "local",
      GEMINI_TELEMETRY_OUTFILE: file,
      GEMINI_TELEMETRY_LOG_PROMPTS: "true",
    };
  }

  /** Call this after the program has exited, because Gemini CLI writes its last records at exit. */
  close(): void {
    clearInterval(this.#poll);
    this.#read();
    closeSync(this.#descriptor);
  }

  #read(): void {
    const buffer = Buffer.allocUnsafe(256 * 1024);
    for (let size = readSync(this.#descriptor, buffer); size > 0; size = readSync(this.#descriptor, buffer)) {
      const records = (this.#rest + this.#decoder.write(buffer.subarray(0, size))).split(RECORD_END);
      this.#rest = records.pop() ?? "";
      for (const record of records) this.#readRecord(record + RECORD_END);
    }
  }

  #readRecord(text: string): void {
    this.tools ||= readJson(text, toolsSchema)?.attributes["gen_ai.tool.definitions"] ?? "";
    const gaveUp = readJson(text, gaveUpSchema)?.attributes.final_error_type;
    if (gaveUp) this.incomplete ??= new TurnError(`the provider's answer was not valid: ${gaveUp}`, "unavailable");
    const record = readJson(text, recordSchema)?.attributes;
    if (!record) return;
    const isAnswer = record["event.name"] === "gemini_cli.api_response";
    if (isAnswer) {
      const outputTokens = record.output_token_count + record.thoughts_token_count;
      const { input_token_count: inputTokens, cached_content_token_count: cachedTokens } = record;
      this.turn.emit({ type: "usage", usage: { inputTokens, cachedTokens, outputTokens } });
    }
    if (record.role !== "main") return;
    const message = readJson(record.error, errorSchema)?.error.message ?? record.error;
    this.model = record.model;
    this.incomplete = incompleteError(record.response_text);
    // An error without an HTTP status is a connection error.
    const status = record.status_code ?? 503;
    this.error = isAnswer ? undefined : classifyError({ message, status, details: record.error });
    // Gemini CLI retries only transient errors. After a permanent error it gives up or tries another model.
    if (this.error && isProviderError(this.error.kind) && !isPermanent(this.error.kind))
      this.turn.emit({ type: "retry", error: this.error });
  }
}

/** Returns undefined if the answer is complete, or if the telemetry does not have its chunks. */
function incompleteError(responseText: string): TurnError | undefined {
  const reasons = readJson(responseText, chunksSchema)?.flatMap(
    ({ candidates, promptFeedback }) => candidates[0]?.finishReason ?? promptFeedback?.blockReason ?? [],
  );
  const reason = reasons?.at(-1);
  if (!reasons || reason === "STOP") return undefined;
  return reason
    ? new TurnError(`its answer stopped at ${reason}`, "cut_off")
    : new TurnError("the provider's stream ended before the answer did", "unavailable");
}
