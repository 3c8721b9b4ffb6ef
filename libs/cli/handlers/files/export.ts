import { setTimeout as sleep } from "node:timers/promises";
import type { JsonResponse } from "../../../client/json-methods.js";
import { pages } from "../../../client/pages.js";
import { ExportForBd } from "../../../domain/beads/for-bd.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import { writeOutputFile } from "../../io/write-output-file.js";
import type { RefOption } from "../../options/common.js";
import { escapeInJson, safeJson } from "../../terminal/sanitize.js";
import { count } from "../../views/text.js";
import { EVENT_WAIT, interruptible, retryDuringOutage, untilInterrupted } from "../keep-running.js";

type Export = Invocation<RefOption & Readonly<{ output?: string; watch: boolean; forBd: boolean }>>;

export async function exportIssues(invocation: Export): Promise<Report | undefined> {
  const { output, watch, ref } = invocation.options;
  const file = output === "-" ? undefined : output;
  if (watch && file === undefined) throw new UsageError("--watch needs a file to keep up to date: add -o FILE.");
  if (watch && ref !== undefined)
    throw new UsageError("An export at a --ref never changes: leave out --ref or --watch.");

  if (file === undefined) await (invocation.json ? printJson(invocation) : print(invocation));
  else if (watch) await untilInterrupted((signal) => keepExporting(invocation, file, signal));
  else return interruptible((signal) => writeFile(invocation, file, signal));
  return undefined;
}

/** @param warned The warnings that an earlier export of this command has given. */
async function* exportPages(
  { client, options, repository, terminal }: Export,
  signal?: AbortSignal,
  warned = new Set<string>(),
): AsyncGenerator<JsonResponse<"TrackerService/ExportIssues">> {
  const request = { ...(await repository()), ref: options.ref };
  const all = pages((page_token) => client.call("TrackerService/ExportIssues", { ...request, page_token }, { signal }));
  if (!options.forBd) return yield* all;
  const forBd = new ExportForBd();
  for await (const page of all) yield { ...page, jsonl: forBd.convert(page.jsonl) };
  for (const step of forBd.steps()) {
    if (!warned.has(step)) terminal.warn(step);
    warned.add(step);
  }
}

async function print(invocation: Export): Promise<void> {
  const { terminal } = invocation;
  for await (const { jsonl } of exportPages(invocation))
    await terminal.write(terminal.isInteractive ? escapeInJson(jsonl) : jsonl);
}

/** Prints all pages as one JSON value. They are fetched first, so that a failure cannot leave half a value. */
async function printJson(invocation: Export): Promise<void> {
  const pieces: string[] = [];
  for await (const { ref, jsonl } of exportPages(invocation)) {
    if (pieces.length === 0) pieces.push(`{"ref":${safeJson(ref)},"jsonl":"`);
    // The pieces are never joined, because the export may exceed the maximum length of a string.
    pieces.push(safeJson(jsonl).slice(1, -1));
  }
  for (const piece of [...pieces, '","next_page_token":""}\n']) await invocation.terminal.write(piece);
}

async function writeFile(invocation: Export, path: string, signal: AbortSignal, warned?: Set<string>): Promise<Report> {
  const written = { ref: "", file: path, records: 0 };
  async function* content(): AsyncGenerator<string> {
    for await (const { ref, jsonl } of exportPages(invocation, signal, warned)) {
      written.ref = ref;
      written.records += jsonl.split("\n").length - 1;
      yield jsonl;
    }
  }
  await writeOutputFile(path, content());
  return report(
    written,
    ({ ref, file, records }) => `Wrote ${count(records, "record")} to ${file}, as of position ${ref}.`,
  );
}

async function keepExporting(invocation: Export, path: string, signal: AbortSignal): Promise<void> {
  const { client, json, repository, terminal } = invocation;
  // A redaction changes the issues, and its only event is the gateway's.
  const feed = { ...(await repository()), services: ["tracker-projection", "gateway"] };
  const warned = new Set<string>();

  const exportOnce = async (): Promise<string> => {
    // The cursor is taken first, so that a change during the export leads to another.
    const { cursor } = await client.call("EventService/ListEvents", { ...feed, cursor: "now" }, { signal });
    const started = Date.now();
    const { value, text } = await writeFile(invocation, path, signal, warned);
    await terminal.write(json ? `${safeJson(value)}\n` : text(terminal.style));
    // In a busy repository, this keeps exports from taking more than half of the time.
    await sleep(Date.now() - started, undefined, { signal });
    return cursor;
  };

  let cursor = await exportOnce();
  for (;;) {
    cursor = await retryDuringOutage(terminal, signal, async () => {
      const page = await client.call("EventService/ListEvents", { ...feed, cursor, wait: EVENT_WAIT }, { signal });
      return page.events.some(({ type }) => type !== "LeaseRenewed") ? exportOnce() : page.cursor;
    });
  }
}
