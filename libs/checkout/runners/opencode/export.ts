import { open } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { withScratchFolder } from "../../../common/files/scratch-folder.js";
import { TurnError } from "../errors.js";
import { readJson, tokens } from "../json.js";
import { type ProgramOptions, runProgram } from "../program.js";
import { classifyError } from "../provider-error.js";
import type { ActiveTurn } from "../turn.js";

const EXPORT_TIMEOUT_MS = 60_000;

const errorSchema = z.object({ message: z.string(), statusCode: z.number(), responseBody: z.string().catch("") });

const infoSchema = z.object({
  time: z.object({ created: z.number() }),
  cost: z.number().catch(0),
  tokens: z
    .object({ input: tokens, output: tokens, reasoning: tokens, cache: z.object({ read: tokens, write: tokens }) })
    .optional(),
  finish: z.string().catch(""),
  error: z.object({ data: errorSchema }).optional().catch(undefined),
});

/** A tool call that starts a subagent names the subagent's session. */
const subagentSchema = z.object({ state: z.object({ metadata: z.object({ sessionId: z.string() }) }) });

const exportSchema = z.object({
  messages: z.array(z.object({ info: infoSchema, parts: z.array(subagentSchema.optional().catch(undefined)) })),
});

/** Emits the usage of a session and its subagents after `since`. Returns an error if the last answer failed. */
export async function readExport(
  command: readonly string[],
  root: string,
  since: number,
  turn: ActiveTurn,
): Promise<TurnError | undefined> {
  const sessions = new Set([root]);
  let error: TurnError | undefined;
  for (const session of sessions) {
    turn.allowSilence();
    // The turn's own signal may have fired already, and a stopped turn has used tokens too.
    const options = { ...turn, signal: AbortSignal.timeout(EXPORT_TIMEOUT_MS) };
    const record = readJson(await runSubcommand(command, ["export", session], options).catch(() => ""), exportSchema);
    const text = "`opencode export` failed, so this turn's tokens are not counted, and its answer may be cut off.";
    if (!record) turn.emit({ type: "warning", text });
    for (const { info, parts } of record?.messages.filter(({ info }) => info.time.created >= since) ?? []) {
      for (const part of parts) if (part) sessions.add(part.state.metadata.sessionId);
      if (!info.tokens) continue;
      const { input, output, reasoning, cache } = info.tokens;
      const usage = { inputTokens: input + cache.read + cache.write, outputTokens: output + reasoning };
      turn.emit({ type: "usage", usage: { ...usage, costUsd: info.cost } });
      if (session === root) error = toTurnError(info);
    }
  }
  return error;
}

function toTurnError({ error, finish }: z.output<typeof infoSchema>): TurnError | undefined {
  const { message, statusCode: status, responseBody: details } = error?.data ?? {};
  if (message !== undefined) return classifyError({ message, status, details });
  const kind = finish === "error" ? "unavailable" : ["length", "content-filter"].includes(finish) && "cut_off";
  return kind ? new TurnError(`its answer stopped at ${finish}`, kind) : undefined;
}

/** Runs opencode with `args` in place of `acp`. It writes to a file, because it exits before a pipe has drained. */
export function runSubcommand(command: readonly string[], args: string[], options: ProgramOptions): Promise<string> {
  return withScratchFolder(async (scratch) => {
    const [file, program] = [join(scratch, "stdout"), command.slice(0, command.lastIndexOf("acp"))];
    // The file is opened first, because a program in a sandbox could replace it with a link to a file outside.
    const output = await open(file, "w+");
    try {
      await runProgram(["/bin/sh", "-c", 'exec "$@" > "$0"', file, ...program, ...args], "", options);
      return await output.readFile("utf8");
    } finally {
      await output.close();
    }
  }, options.sandbox?.scratch);
}
