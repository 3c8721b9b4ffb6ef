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
  /** Set if the answer was cut off. */
  readonly incomplete: TurnError | undefined;
}

export type Complete = (messages: readonly Message[], maxTokens: number | undefined) => Promise<Completion>;

/** The smallest default context window of any known server, in tokens. */
const MIN_WINDOW = 2_048;
const PADDING_TOKENS = 200;
const PROBE_ANSWER_TOKENS = 16;

/** Runs a turn over HTTP. Local servers silently truncate a long prompt, so their token count is checked. */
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

/** Detects truncation by sending a longer prompt: a server that truncates reports the same token count again. */
async function isCappedAt(read: number, messages: readonly Message[], complete: Complete): Promise<boolean> {
  const padded = messages.map((message, index) =>
    index === messages.length - 1 ? { ...message, content: message.content + " ok".repeat(PADDING_TOKENS) } : message,
  );
  const { usage } = await complete(padded, PROBE_ANSWER_TOKENS);
  return (usage?.inputTokens ?? 0) < read + PADDING_TOKENS / 2;
}
