import { stopReasonError } from "../api/anthropic.js";
import { TurnError } from "../errors.js";
import { asText, missingToolsWarning, PROGRESS, type Usage } from "../events.js";
import { readJson } from "../json.js";
import { classifyError } from "../provider-error.js";
import { RunningTotal } from "../running-total.js";
import type { ActiveTurn, Reply } from "../turn.js";
import {
  lineSchema,
  type MessageLine,
  type ResultLine,
  type StreamEventLine,
  type SystemLine,
  type UsageByModel,
} from "./messages.js";

/** The control request that returns a conversation's usage so far. */
export const USAGE_REQUEST = "get_usage";

/** Turns the lines of one Claude Code process into events, and at the end into a reply. */
export class ClaudeStream {
  readonly #results: ResultLine[] = [];
  readonly #total: RunningTotal;
  /** The usage counted so far for each message id. A result's totals later add any usage that no message showed. */
  readonly #messages = new Map<string, Usage>();
  readonly #subagents = new Set<string>();
  /** The usage of earlier turns, which a result's totals include. Undefined until Claude Code has reported it. */
  #before: Usage | undefined;
  #streamingId = "";
  #apiError = "";
  #limitEndsAt: number | undefined;
  #isIdle = false;
  #backgroundTasks: SystemLine["tasks"] = [];
  #streamingText = "";
  /** The text of messages cut off at `max_tokens`. Claude Code continues them, but omits them from its result. */
  #answerStart = "";

  constructor(private readonly turn: ActiveTurn) {
    this.#total = new RunningTotal(turn);
    if (!turn.session) this.#before = { inputTokens: 0, outputTokens: 0 };
  }

  get hasResult(): boolean {
    return this.#results.length > 0;
  }

  /** True while the agent has answered, and only its background commands keep Claude Code running. */
  get waitsOnlyForCommands(): boolean {
    const tasks = this.#backgroundTasks;
    return this.#isIdle && tasks.length > 0 && tasks.every(({ task_type }) => task_type === "local_bash");
  }

  read(text: string): void {
    const line = readJson(text, lineSchema);
    if (line?.type === "system") this.#readSystem(line);
    if (line?.type === "stream_event") this.#readStreamEvent(line);
    if (line?.type === "assistant" || line?.type === "user") this.#readMessage(line);
    if (line?.type === "result") this.#readResult(line);
    if (line?.type === "control_response") {
      const { model_usage, total_cost_usd } = line.response.response.session;
      this.#before = sumOf(model_usage, total_cost_usd);
    }
    if (line?.type === "rate_limit_event") {
      const { status, resetsAt } = line.rate_limit_info;
      this.#limitEndsAt = status === "rejected" && resetsAt ? resetsAt * 1000 : undefined;
    }
  }

  /** Joins the text of all results, because the last result may only be about a background task. */
  reply(failure: string | undefined): Reply {
    const last = this.#results.at(-1);
    if (!last) throw new TurnError(failure ?? "it printed no result");
    if (last.subtype !== "success") throw new TurnError(last.errors.join("; ") || last.subtype);
    if (last.is_error) throw this.#toTurnError(last.result, last.api_error_status, this.#apiError);
    const incomplete = failure ? new TurnError(failure) : last.stop_reason && stopReasonError(last.stop_reason);
    if (incomplete) throw incomplete;
    // Claude Code also uses a small model for side tasks, so the model with the most output is the main one.
    const [mainModel] = Object.entries(last.modelUsage).toSorted(([, a], [, b]) => b.outputTokens - a.outputTokens);
    const texts = this.#results.filter(({ is_error }) => !is_error).map(({ result }) => result);
    return { text: texts.join("\n\n"), session: last.session_id, model: mainModel?.[0] ?? "" };
  }

  #readSystem(line: SystemLine): void {
    const { emit } = this.turn;
    const { subtype, task_id: id } = line;
    if (subtype === "init" || subtype === "status") this.#isIdle = false;
    if (subtype === "background_tasks_changed") this.#backgroundTasks = line.tasks;
    if (subtype === "init") {
      emit({ type: "session", session: line.session_id });
      const { status = "missing" } = line.mcp_servers.find(({ name }) => name === "muster") ?? {};
      if (this.turn.tools && status !== "connected" && status !== "pending")
        emit(missingToolsWarning(`Claude Code reports the server as ${status}.`));
    } else if (subtype === "api_retry") {
      const { error, error_status: status, retry_delay_ms } = line;
      const message = status ? `HTTP ${status}: ${error}` : "the connection failed";
      emit({ type: "retry", error: this.#toTurnError(message, status, "", retry_delay_ms) });
    } else if (subtype === "task_started" && line.task_type === "local_agent") {
      // A subagent's answer is not streamed, so it counts as a running tool until it ends.
      this.#subagents.add(id);
      emit({ type: "tool_call", id, name: "subagent", input: "" });
    } else if (subtype === "task_notification" && this.#subagents.delete(id)) {
      emit({ type: "tool_result", id, output: line.summary, isError: false });
    }
  }

  #readStreamEvent({ event: { type, message, delta, usage } }: StreamEventLine): void {
    if (message) [this.#streamingId, this.#streamingText] = [message.id, ""];
    this.#streamingText += delta?.text ?? "";
    if (delta?.stop_reason === "max_tokens") this.#answerStart = joinParts(this.#answerStart, this.#streamingText);
    if (delta?.stop_reason === "tool_use") this.#answerStart = "";
    this.turn.emit(delta?.text ? { type: "text", text: delta.text } : PROGRESS);
    if (type === "message_delta" && usage) this.#countMessage(this.#streamingId, 0, usage.output_tokens);
  }

  #readMessage({ type, message: { id, content, usage }, parent_tool_use_id, error }: MessageLine): void {
    const { emit } = this.turn;
    this.#apiError = error;
    if (error) return;
    if (usage) this.#countMessage(id, usage.inputTokens, usage.outputTokens, usage.cachedTokens);
    for (const block of content) {
      if (block.type === "text" && type === "assistant" && !parent_tool_use_id)
        emit({ type: "text", text: id === this.#streamingId ? "\n" : `${block.text}\n` });
      if (block.type === "tool_use")
        emit({ type: "tool_call", id: block.id, name: block.name, input: asText(block.input) });
      if (block.type === "tool_result")
        emit({ type: "tool_result", id: block.tool_use_id, output: outputOf(block.content), isError: block.is_error });
    }
  }

  #countMessage(id: string, input: number, output: number, cached = 0): void {
    const known = this.#messages.get(id) ?? { inputTokens: 0, outputTokens: 0 };
    const now = { inputTokens: Math.max(input, known.inputTokens), outputTokens: Math.max(output, known.outputTokens) };
    this.#messages.set(id, now);
    this.#total.add({
      inputTokens: now.inputTokens - known.inputTokens,
      cachedTokens: known.inputTokens === 0 ? cached : 0,
      outputTokens: now.outputTokens - known.outputTokens,
    });
  }

  #readResult(result: ResultLine): void {
    this.#results.push(result.is_error ? result : { ...result, result: joinParts(this.#answerStart, result.result) });
    [this.#isIdle, this.#answerStart] = [true, ""];
    if (this.#before) this.#total.raiseTo(sumOf(result.modelUsage, result.total_cost_usd), this.#before);
  }

  #toTurnError(message: string, status: number | undefined, details: string, waitMs?: number): TurnError {
    const limitMs = this.#limitEndsAt && Math.max(0, this.#limitEndsAt - Date.now());
    // Only a subscription's usage limit comes with a reset time.
    if (limitMs) return new TurnError(message, "no_quota", limitMs);
    return classifyError({ message, status, details, retryAfterMs: waitMs });
  }
}

/** A continuation may start in the middle of a word, or omit the line break before a marker like `VERDICT:`. */
function joinParts(start: string, rest: string): string {
  return /\S$/.test(start) && /^[#*]* ?[A-Z]{4}/.test(rest) ? `${start}\n${rest}` : start + rest;
}

function sumOf(byModel: UsageByModel, costUsd: number | undefined): Usage {
  let [inputTokens, cachedTokens, outputTokens] = [0, 0, 0];
  for (const used of Object.values(byModel)) {
    inputTokens += used.inputTokens + used.cacheReadInputTokens + used.cacheCreationInputTokens;
    cachedTokens += used.cacheReadInputTokens;
    outputTokens += used.outputTokens;
  }
  return { inputTokens, cachedTokens, outputTokens, costUsd };
}

function outputOf(content: unknown): string {
  if (!Array.isArray(content)) return asText(content);
  return content.map((part: { text?: unknown; type?: unknown }) => asText(part.text ?? `[${part.type}]`)).join("\n");
}
