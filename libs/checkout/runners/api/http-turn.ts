import type { ApiSettings } from "../../../domain/settings/runner-settings.js";
import { TurnError } from "../errors.js";
import type { Usage } from "../events.js";
import type { ActiveTurn, Reply } from "../turn.js";
import { type Message, messagesFor, saveConversation } from "./conversation.js";
import { isWindowSize, minTokens } from "./prompt-size.js";

export interface Completion {
  readonly text: string;
  readonly model: string;
  readonly usage: Usage | undefined;
  /** Set if the answer is not whole. */
  readonly incomplete: TurnError | undefined;
}

export type Complete = (messages: readonly Message[], maxTokens: number | undefined) => Promise<Completion>;

/** No server's default context is smaller. */
const MIN_WINDOW = 2_048;
const PADDING_TOKENS = 200;
const PROBE_ANSWER_TOKENS = 16;

/** One turn with a model's HTTP API. Local servers cut a long prompt without a word, so the token count is checked. */
export async function askOverHttp(settings: ApiSettings, turn: ActiveTurn, complete: Complete): Promise<Reply> {
  const metered: Complete = async (messages, maxTokens) => {
    const completion = await complete(messages, maxTokens);
    if (completion.usage) turn.emit({ type: "usage", usage: completion.usage });
    return completion;
  };
  const messages = messagesFor(turn);
  const { text, model, usage, incomplete } = await metered(messages, settings.max_tokens);
  const sent = [turn.system, ...messages.map(({ content }) => content)].join("\n");
  const [read, min] = [usage?.inputTokens ?? 0, minTokens(sent)];

  if (read === 0 && min > MIN_WINDOW / 2) {
    turn.emit({
      type: "warning",
      text: "The model's server counts no tokens, so it may have truncated the prompt without an error.",
    });
  } else if (read > 0 && read < min) {
    const cause = `the server read only ${read} tokens of a prompt that has over ${min}`;
    throw new TurnError(cause, "context_full");
  } else if (settings.base_url && isWindowSize(read) && (await isCappedAt(read, messages, metered))) {
    throw new TurnError(`the server reads no more than ${read} tokens, and cut the prompt`, "context_full");
  }
  if (incomplete) throw incomplete;
  turn.emit({ type: "text", text });
  return { text, model, session: saveConversation(turn, messages, text) };
}

/** Sends a longer prompt. A server that has cut the first one counts no more for this one. */
async function isCappedAt(read: number, messages: readonly Message[], complete: Complete): Promise<boolean> {
  const padded = messages.map((message, index) =>
    index === messages.length - 1 ? { ...message, content: message.content + " ok".repeat(PADDING_TOKENS) } : message,
  );
  const { usage } = await complete(padded, PROBE_ANSWER_TOKENS);
  return (usage?.inputTokens ?? 0) < read + PADDING_TOKENS / 2;
}
