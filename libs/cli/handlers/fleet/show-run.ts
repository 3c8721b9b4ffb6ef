import type { JsonResponse } from "../../../client/json-methods.js";
import { clipStart } from "../../../common/text/clip.js";
import { isTransient, Refusal } from "../../../contracts/refusal.js";
import { dollars } from "../../../domain/runs/cost.js";
import type { Invocation } from "../../framework/invocation.js";
import { joinLines, type Report } from "../../framework/report.js";
import { safeJson, sanitize, sanitizeValue } from "../../terminal/sanitize.js";
import type { Style } from "../../terminal/style.js";
import { amount, runDetails } from "../../views/runs.js";
import { indented, section } from "../../views/text.js";
import { TranscriptPrinter } from "../../views/transcript.js";
import { EVENT_WAIT, retryDuringOutage, untilInterrupted } from "../keep-running.js";

type Run = NonNullable<JsonResponse<"FleetService/GetRun">["run"]>;
type Page = JsonResponse<"RunsService/ReadTranscript">;
type Caller = Pick<Invocation, "client" | "repository" | "terminal" | "json">;

/** As much as the tracker keeps of a finished run's log. */
const MAX_LOG_LENGTH = 32_000;
const PLAIN = { bold: String, dim: String, red: String, yellow: String };

/** Shows a run with its transcript so far. Without a transcript, it shows the end of the log that the tracker has. */
export async function showRun(caller: Caller, id: string): Promise<Report> {
  const stored = await findRun(caller, id);
  const { entries, progress } = await readAll(caller, stored.id);
  const { input_tokens, output_tokens, cost_usd } = (stored.outcome === "running" && progress) || stored;
  const log = stored.log || clipStart(new TranscriptPrinter(PLAIN).print(entries), MAX_LOG_LENGTH);
  const run = { ...stored, input_tokens, output_tokens, cost_usd, log };
  const text = (style: Style): string => {
    const printer = new TranscriptPrinter(style);
    if (entries.length > 0) return `${describe(run, style)}\n${printer.print(entries)}${printer.endLine()}`;
    return describe(run, style) + joinLines(section("The end of its log", indented(sanitize(log), style), style));
  };
  return { value: { run, transcript: entries }, text };
}

/** Prints a run's transcript as it grows, until the run ends. */
export async function followRun(caller: Caller, id: string): Promise<void> {
  const { client, json, repository, terminal } = caller;
  const { style } = terminal;
  const run = await findRun(caller, id);
  const where = await repository();
  const printer = new TranscriptPrinter(style);
  await untilInterrupted(async (signal) => {
    if (!json) await terminal.write(`${describe({ ...run, summary: "" }, style)}\n`);
    let shownUsage = "";
    for (let after = 0, ended = false; !ended; ) {
      const request = { ...where, run_id: run.id, after, wait: EVENT_WAIT };
      const read = (): Promise<Page> => client.call("RunsService/ReadTranscript", request, { signal });
      const page = await retryDuringOutage(terminal, signal, read);
      ({ position: after, ended } = page);
      await terminal.write(
        json ? joinLines(page.entries.map((entry) => safeJson(entry))) : printer.print(page.entries),
      );
      const usage = page.more ? shownUsage : usageOf(page);
      if (!json && usage !== shownUsage) await terminal.write(printer.line(style.dim(`-- ${usage} so far`)));
      shownUsage = usage;
    }
    if (json) return;
    const finished = await retryDuringOutage(terminal, signal, () => findRun(caller, run.id));
    await terminal.write(`${printer.endLine()}\n${describe(finished, style)}`);
  });
}

/** Finds a run by its id, or else the newest run of an issue or a thread. */
async function findRun({ client, repository }: Caller, id: string): Promise<Run> {
  const where = await repository();
  const getRun = async (runId: string): Promise<Run> =>
    (await client.call("FleetService/GetRun", { ...where, id: runId })).run as Run;
  return getRun(id).catch(async (error: unknown) => {
    if (!(error instanceof Refusal) || error.reason !== "not_found" || id.trim() === "") throw error;
    const listed = await client.call("FleetService/ListRuns", { ...where, job_id: id, limit: 1 }).catch(() => {});
    if (!listed?.runs[0]) throw error;
    return getRun(listed.runs[0].id);
  });
}

async function readAll(
  { client, repository, terminal }: Caller,
  runId: string,
): Promise<Pick<Page, "entries" | "progress">> {
  const entries: Page["entries"] = [];
  const where = { ...(await repository()), run_id: runId };
  try {
    for (let after = 0; ; ) {
      const page = await client.call("RunsService/ReadTranscript", { ...where, after }, { retries: after > 0 });
      entries.push(...page.entries);
      if (!page.more) return { entries, progress: page.progress };
      after = page.position;
    }
  } catch (error) {
    // An older server does not know the method.
    if (!isTransient(error) && !(error instanceof Refusal && error.reason === "not_found")) throw error;
    terminal.warn(`The transcript cannot be read. ${(error as Error).message}`);
    return { entries: [], progress: null };
  }
}

function describe(run: Run, style: Style): string {
  const summary = section("Summary", indented(sanitize(run.summary), style), style);
  return joinLines([runDetails(sanitizeValue(run), style), summary]);
}

function usageOf({ progress }: Page): string {
  const [tokens, cost] = [(progress?.input_tokens ?? 0) + (progress?.output_tokens ?? 0), progress?.cost_usd ?? 0];
  return [tokens > 0 && `${amount(tokens)} tokens`, cost > 0 && dollars(cost)].filter(Boolean).join(", ");
}
