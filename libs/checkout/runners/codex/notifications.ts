import * as z from "zod";
import { TurnError } from "../errors.js";
import { asText, missingToolsWarning, PROGRESS } from "../events.js";
import { optional, text, tokens } from "../json.js";
import { classifyError } from "../provider-error.js";
import type { ActiveTurn } from "../turn.js";

/** The name is not `muster`, because Codex would merge that with the entry from `muster mcp install` and fail. */
export const MCP_SERVER = "muster_run";

const errorSchema = z.object({ message: z.string(), codexErrorInfo: optional(z.unknown()), additionalDetails: text });

const itemSchema = z.looseObject({
  type: z.string(),
  id: text,
  text,
  phase: text,
  status: text,
  questions: z.array(z.unknown()).catch([]),
});

const usageSchema = z.object({ inputTokens: tokens, cachedInputTokens: tokens, outputTokens: tokens });

const paramsSchema = z.object({
  threadId: text,
  turnId: text,
  delta: text,
  item: optional(itemSchema),
  error: optional(z.union([errorSchema, z.string().transform((message) => errorSchema.parse({ message }))])),
  willRetry: z.boolean().catch(false),
  turn: optional(z.object({ id: text, status: z.string(), error: optional(errorSchema) })),
  tokenUsage: optional(z.object({ total: usageSchema, last: usageSchema })),
  rateLimits: optional(z.record(z.string(), optional(z.object({ usedPercent: z.number(), resetsAt: z.number() })))),
  name: text,
  status: text,
});

type Params = z.output<typeof paramsSchema>;
type Item = z.output<typeof itemSchema>;

/** Maps each type of item that is a tool call to the fields with the call's input and output. */
const TOOL_ITEMS: Readonly<Record<string, readonly [input: string, output: string]>> = {
  commandExecution: ["command", "aggregatedOutput"],
  fileChange: ["changes", "status"],
  mcpToolCall: ["arguments", "result"],
  dynamicToolCall: ["arguments", "contentItems"],
  collabAgentToolCall: ["prompt", "agentsStates"],
  webSearch: ["query", "action"],
  sleep: ["durationMs", "status"],
};

/** A command's output is not progress, because a background command may keep printing while the model hangs. */
const PROGRESS_METHOD = /^(?!item\/commandExecution).*(delta|progress)$/i;

/** Converts the app server's notifications to events, and resolves `answer` when the turn ends. */
export class Notifications {
  threadId = "";
  /** Resolves with the final answer, or rejects with a `TurnError`. */
  readonly answer: Promise<string>;
  /** The id of the turn that each thread is running, including the threads of subagents. */
  readonly runningTurns = new Map<string, string>();
  #settle!: (result: string | Promise<never>) => void;
  readonly #totals = new Map<string, z.output<typeof usageSchema>>();
  readonly #finalTexts: string[] = [];
  /** The turns that this process started. Codex also resends the usage of a resumed thread's earlier turns. */
  readonly #startedTurns = new Set<string>();
  #lastText = "";
  #streamed = false;
  #limitEndsAt = 0;

  constructor(private readonly turn: Pick<ActiveTurn, "emit">) {
    this.answer = new Promise((resolve) => {
      this.#settle = resolve;
    });
    this.answer.catch(() => {});
  }

  read(method: string, given: unknown): void {
    const params = paramsSchema.safeParse(given).data;
    if (!params) return;
    const { emit } = this.turn;
    // Subagents have threads of their own.
    const isOwn = params.threadId === this.threadId;
    if (method === "turn/started" && params.turn) this.runningTurns.set(params.threadId, params.turn.id);
    if (method === "turn/completed") this.runningTurns.delete(params.threadId);
    if (params.tokenUsage) this.#readUsage(params);
    else if (params.rateLimits) this.#readLimits(params);
    else if (params.item) this.#readItem(params.item, method === "item/completed", isOwn);
    else if (method === "item/agentMessage/delta" && isOwn) {
      this.#streamed = true;
      emit({ type: "text", text: params.delta });
    } else if (PROGRESS_METHOD.test(method)) emit(PROGRESS);
    else if (method === "error" && params.error && params.willRetry)
      emit({ type: "retry", error: this.#toTurnError(params.error) });
    else if (method === "mcpServer/startupStatus/updated" && params.name === MCP_SERVER && params.status === "failed")
      emit(missingToolsWarning(params.error?.message ?? "Codex could not connect."));
    else if (method === "turn/started" && params.turn) this.#startedTurns.add(params.turn.id);
    else if (method === "turn/completed" && isOwn) this.#end(params);
  }

  #readUsage({ threadId, turnId, tokenUsage }: Params): void {
    if (!tokenUsage) return;
    const { total, last } = tokenUsage;
    // An incomplete answer adds to `total`, and leaves `last` as it was.
    const before = this.#totals.get(threadId);
    const first = last.inputTokens + last.outputTokens > 0 ? last : total;
    const growth = (key: keyof typeof total): number => (before ? Math.max(0, total[key] - before[key]) : first[key]);
    this.#totals.set(threadId, total);
    const usage = {
      inputTokens: growth("inputTokens"),
      cachedTokens: growth("cachedInputTokens"),
      outputTokens: growth("outputTokens"),
    };
    if (this.#startedTurns.has(turnId) && usage.inputTokens + usage.outputTokens > 0)
      this.turn.emit({ type: "usage", usage });
  }

  #readLimits({ rateLimits = {} }: Params): void {
    const ends = Object.values(rateLimits).map((window) => (window && window.usedPercent >= 100 ? window.resetsAt : 0));
    this.#limitEndsAt = 1000 * Math.max(0, ...ends);
  }

  #readItem(item: Item, isComplete: boolean, isOwn: boolean): void {
    const { emit } = this.turn;
    const { type, id, status } = item;
    const [input, output] = TOOL_ITEMS[type] ?? [];
    if (input && output) {
      const isError = status === "failed" || status === "declined";
      if (isComplete) emit({ type: "tool_result", id, output: asText(item.error ?? item[output] ?? ""), isError });
      else emit({ type: "tool_call", id, name: asText(item.tool ?? type), input: asText(item[input]) });
    } else if (type === "agentMessage" && isComplete && isOwn) {
      // Nobody can answer Codex's own tool for questions, so its text becomes a `QUESTION:` line.
      const message = item.questions.length > 0 ? `QUESTION: ${item.text}` : item.text;
      emit({ type: "text", text: this.#streamed ? "\n" : `${message}\n` });
      this.#streamed = false;
      this.#lastText = message;
      if (item.phase === "final_answer") this.#finalTexts.push(message);
    } else if (type === "reasoning") {
      emit(PROGRESS);
    }
  }

  #end({ turn }: Params): void {
    if (turn?.status === "completed") this.#settle(this.#finalTexts.join("\n\n") || this.#lastText);
    else if (turn?.error) this.#settle(Promise.reject(this.#toTurnError(turn.error)));
    else this.#settle(Promise.reject(new TurnError("it stopped before its turn was complete", "cut_off")));
  }

  #toTurnError({ message, codexErrorInfo, additionalDetails }: z.output<typeof errorSchema>): TurnError {
    const details = asText(codexErrorInfo);
    return classifyError({
      message: additionalDetails || message,
      status: Number(/"httpStatusCode":(\d+)/.exec(details)?.[1]),
      details,
      retryAfterMs: this.#limitEndsAt > Date.now() ? this.#limitEndsAt - Date.now() : undefined,
    });
  }
}
