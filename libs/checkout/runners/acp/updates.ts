import type * as acp from "@agentclientprotocol/sdk";
import { asText, PROGRESS } from "../events.js";
import type { ActiveTurn } from "../turn.js";

type Call = { announced: boolean; name: string; input: string };

/** Gemini CLI reports its retries as thoughts, which must not count as progress. */
const RETRY_NOTICE = /^(\[Retry \d|_\[Stream interrupted)/;

/** Turns the updates of one prompt into events, and collects the answer. */
export class Updates {
  /** The agent's last message, if no tool call came after it. */
  answer = "";
  toolUpdates = 0;
  /** The cost of the whole conversation, if the agent reports a cost. */
  costUsd: number | undefined;
  #messageId: string | null | undefined;
  readonly #calls = new Map<string, Call>();

  constructor(private readonly turn: Pick<ActiveTurn, "emit">) {}

  read(update: acp.SessionUpdate): void {
    const { emit } = this.turn;
    switch (update.sessionUpdate) {
      case "agent_message_chunk": {
        const text = textOf(update.content);
        const isNewMessage = this.answer !== "" && update.messageId !== this.#messageId;
        this.#messageId = update.messageId;
        this.answer = isNewMessage || update._meta?.reset ? text : this.answer + text;
        emit({ type: "text", text: isNewMessage ? `\n${text}` : text });
        break;
      }
      case "agent_thought_chunk":
        if (!RETRY_NOTICE.test(textOf(update.content))) emit(PROGRESS);
        break;
      case "tool_call":
      case "tool_call_update":
        this.#readCall(update);
        break;
      case "usage_update":
        if (update.cost?.currency === "USD") this.costUsd = update.cost.amount;
        break;
      // This update arrives while the agent is still starting, and must not end the time allowed for the start.
      case "available_commands_update":
        break;
      default:
        emit(PROGRESS);
    }
  }

  /** Emits `tool_call` only once the call runs, because its input is often incomplete before that. */
  #readCall({ toolCallId: id, title, kind, status, rawInput, rawOutput, content }: acp.ToolCallUpdate): void {
    const { emit } = this.turn;
    const known = this.#calls.get(id) ?? { announced: false, name: kind ?? "tool", input: "" };
    const call = { ...known, input: asText(rawInput) || known.input || (title ?? "") };
    if (!this.#calls.has(id) && rawInput !== undefined && title) call.name = title;
    this.#calls.set(id, call);
    this.toolUpdates += 1;
    this.answer = "";
    if (status && status !== "pending" && !call.announced) {
      call.announced = true;
      emit({ type: "tool_call", id, name: call.name, input: call.input });
    }
    if (status !== "completed" && status !== "failed") {
      // A call is pending while its input streams in, and the agent reports nothing else in that time.
      emit({ type: "tool_status", id, isRunning: true });
      return;
    }
    this.#calls.delete(id);
    const shown = content?.flatMap((part) => (part.type === "content" ? textOf(part.content) : [])).join("\n");
    emit({ type: "tool_result", id, output: shown || asText(rawOutput), isError: status === "failed" });
  }
}

function textOf(content: acp.ContentBlock): string {
  return content.type === "text" ? content.text : "";
}
