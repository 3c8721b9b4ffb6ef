import type { Updates } from "../acp/updates.js";
import { isProviderError, TurnError } from "../errors.js";
import { classifyError } from "../provider-error.js";
import type { ActiveTurn } from "../turn.js";

/** A step logs `process` once, and `stream` each time that it sends its request. */
const STEP_LINE = /message=(process|stream|"stream error") .*?session\.id=(\S+)(?:.* error\.error="(.*)")?/;
/** opencode evaluates a permission for each tool call, also for a subagent's, which ACP does not show. */
const TOOL_LINE = /message=evaluated permission=/;
/** A step with no tool call normally ends the turn, but compacting a conversation takes a few such steps. */
const MAX_STEPS_WITHOUT_TOOLS = 5;

/** Finds the provider's errors in opencode's log. */
export class OpencodeLog {
  readonly #abort = new AbortController();
  /** Fires when the provider keeps closing its stream early, which opencode would retry at once and without end. */
  readonly signal = this.#abort.signal;
  readonly #lastMessages = new Map<string, string>();
  readonly #stepsWithoutTools = new Map<string, number>();
  #toolUpdates = 0;

  constructor(private readonly turn: Pick<ActiveTurn, "emit">) {}

  read(line: string, updates: Updates | undefined): void {
    if (!updates) return;
    if (TOOL_LINE.test(line) || updates.toolUpdates > this.#toolUpdates) this.#stepsWithoutTools.clear();
    this.#toolUpdates = updates.toolUpdates;
    const [, message, session = "", cause] = STEP_LINE.exec(line) ?? [];
    if (!message) return;
    const last = this.#lastMessages.get(session) ?? "process";
    this.#lastMessages.set(session, message);
    if (message === "process") this.#countStep(session);
    // The request is being retried, so the text of the failed try is dropped.
    if (message === "stream" && last !== "process") updates.answer = "";
    const wasCut = message === "stream" && last === "stream";
    const error = wasCut
      ? new TurnError("the stream was cut", "unavailable")
      : cause && classifyError({ message: cause });
    if (error && isProviderError(error.kind)) this.turn.emit({ type: "retry", error });
  }

  #countStep(session: string): void {
    const steps = (this.#stepsWithoutTools.get(session) ?? 0) + 1;
    this.#stepsWithoutTools.set(session, steps);
    if (steps > MAX_STEPS_WITHOUT_TOOLS)
      this.#abort.abort(new TurnError("the provider's stream ended before the answer did", "unavailable"));
  }
}
