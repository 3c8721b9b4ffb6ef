import { withScratchFolder } from "../../common/files/scratch-folder.js";
import { clipMiddle } from "../../common/text/clip.js";
import { maskSecrets } from "../../common/text/secrets.js";
import type { RunnerSettings } from "../../domain/settings/runner-settings.js";
import { askAcp } from "./acp/acp.js";
import { askAnthropic } from "./api/anthropic.js";
import { askOpenAi } from "./api/openai.js";
import { askClaude } from "./claude/claude.js";
import { askCodex } from "./codex/codex.js";
import { askCommand } from "./command.js";
import { type FailureKind, RunnerFailure, SilenceError, TurnError } from "./errors.js";
import type { AgentEvent } from "./events.js";
import { askGemini } from "./gemini/gemini.js";
import { askOpencode, isOpencode } from "./opencode/opencode.js";
import { pricing } from "./prices.js";
import { type ActiveTurn, type Reply, type Turn, trustsFolder } from "./turn.js";
import { TurnMonitor } from "./turn-monitor.js";
import { explainEvent, openTurnSandbox } from "./turn-sandbox.js";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
const MAX_CAUSE_LENGTH = 500;

const SILENCE_ADVICE = "if it needs longer, such as to write a large file, raise worker.silence in muster.yaml";
const ADVICE: Readonly<Record<FailureKind, string>> = {
  failed: "check it and its entry in muster.yaml, then run this again",
  timed_out: "run this again, or raise its timeout in muster.yaml",
  cut_off: "run this again, or allow it a longer answer",
  context_full: "give the model a larger context, or give it less at once (for a gate, with max_diff_bytes)",
  rate_limited: "wait, then run this again",
  unavailable: "wait for its provider, then run this again",
  no_quota: "wait for the quota, or add credit",
  no_access: "check its key or sign-in, and the model's name",
};

/**
 * Runs one turn with a runner. It throws a `RunnerFailure` or the signal's reason, and leaves no process behind.
 * Answers and failures are stored, so secrets are masked in both.
 *
 * @example
 * const { text, session } = await runTurn({ kind: "claude" }, { task: "review", system, prompt, session: "", cwd, env });
 */
export async function runTurn(settings: RunnerSettings, turn: Turn): Promise<Reply> {
  const sandbox = openTurnSandbox(settings, turn);
  const monitor = new TurnMonitor(settings.timeout ?? DEFAULT_TIMEOUT_MS, turn.silenceMs);
  const signal = turn.signal ? AbortSignal.any([turn.signal, monitor.signal]) : monitor.signal;
  // A model reads untrusted text, so it must not get the caller's token.
  const env = { ...turn.env, MUSTER_TOKEN: turn.tools?.token };
  const keyNames = "api_key_env" in settings && settings.api_key_env ? [settings.api_key_env] : [];
  const mask = (text: string): string => maskSecrets(text, { ...turn.env, RUN_TOKEN: turn.tools?.token }, keyNames);
  const withPrices = pricing(settings.prices);
  const emit = (event: AgentEvent): void => {
    monitor.observe(event);
    turn.onEvent?.(withPrices(event));
    if (sandbox) explainEvent(sandbox, event);
  };
  try {
    signal.throwIfAborted();
    const allowSilence = (): void => monitor.allowSilence();
    const reply = await ask(settings, { ...turn, env, signal, sandbox, emit, allowSilence });
    return { ...reply, text: mask(reply.text), model: reply.model || settings.model || settings.kind };
  } catch (thrown) {
    turn.signal?.throwIfAborted();
    const error: unknown = monitor.signal.aborted ? monitor.signal.reason : thrown;
    if (!(error instanceof TurnError)) throw thrown;
    sandbox?.explain(error.message);
    // More of the end is kept, because a program usually prints its error last.
    const cause = clipMiddle(mask(error.message).replace(/\s+/g, " ").trim(), MAX_CAUSE_LENGTH, MAX_CAUSE_LENGTH / 4);
    const advice = error instanceof SilenceError ? SILENCE_ADVICE : undefined;
    const message = `The ${settings.kind} runner failed (${cause}): ${advice ?? ADVICE[error.kind]}.`;
    throw new RunnerFailure(error.kind, message, cause, error.retryAfterMs);
  } finally {
    monitor.close();
    await sandbox?.close();
  }
}

function ask(settings: RunnerSettings, turn: ActiveTurn): Promise<Reply> {
  const scratchParent = turn.sandbox?.scratch;
  switch (settings.kind) {
    case "claude":
      return withScratchFolder((scratch) => askClaude(settings, turn, scratch), scratchParent);
    case "codex":
      return withScratchFolder((scratch) => askCodex(settings, turn, scratch), scratchParent);
    case "gemini":
      return withScratchFolder((scratch) => askGemini(settings, turn, scratch), scratchParent);
    case "acp":
      // The protocol has no way to take a tool away from an agent.
      if (!trustsFolder(turn))
        throw new TurnError("it cannot be kept from running the code and loading the settings that it finds");
      return isOpencode(settings.command) ? askOpencode(settings, turn) : askAcp(settings, turn);
    case "anthropic":
      return askAnthropic(settings, turn);
    case "openai":
      return askOpenAi(settings, turn);
    case "command":
      return askCommand(settings, turn);
  }
}
