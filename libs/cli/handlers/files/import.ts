import type { JsonClient } from "../../../client/json-client.js";
import type { JsonRequest, JsonResponse } from "../../../client/json-methods.js";
import type { RepositoryName } from "../../../client/repository.js";
import { Refusal } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import { MIB } from "../../io/read-input.js";
import { openProgress, type Progress } from "../../terminal/progress.js";
import { oneLine } from "../../terminal/sanitize.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { count, listSection, section } from "../../views/text.js";
import { type ImportSource, openImportSource } from "./import-source.js";

const PART_BYTES = 2 * MIB;
const MAX_IMPORT_BYTES = 2048 * MIB;

export async function importIssues(invocation: Invocation<{ dryRun: boolean; overwrite: boolean }>): Promise<Report> {
  const { args, client, env, options, repository } = invocation;
  const where = await repository();
  const source = openImportSource(args[0] ?? "", env);
  const progress = openProgress();
  try {
    const staged = await stage(client, where, source, progress);
    progress.show("Checking and merging…");
    const answer = await client.call("TrackerService/ImportIssues", {
      ...where,
      ...staged,
      ...(source.format && { converted_from: source.format }),
      dry_run: options.dryRun,
      overwrite: options.overwrite,
    });
    const value = { ...answer, warnings: [...source.warnings, ...answer.warnings] };
    return report(value, (shown, style) => outcomeLines(shown, oneLine(source.name), options.dryRun, style));
  } finally {
    progress.clear();
  }
}

/** Uploads every full part. Returns the fields for `ImportIssues`, which name those parts and hold the remainder. */
async function stage(
  client: JsonClient,
  where: RepositoryName,
  { name, size, bytes }: ImportSource,
  progress: Progress,
): Promise<JsonRequest<"TrackerService/ImportIssues">> {
  const checkSize = (known: number): void => {
    if (known > MAX_IMPORT_BYTES)
      throw new Refusal("too_large", `${name} is over 2 GiB: split it, and import each part.`);
  };
  checkSize(size ?? 0);
  const import_id = crypto.randomUUID();
  let [parts, waitingBytes] = [0, 0];
  let waiting: Buffer[] = [];
  let sent = 0;
  for await (const chunk of bytes) {
    waiting.push(chunk);
    waitingBytes += chunk.length;
    checkSize(sent + waitingBytes);
    if (waitingBytes < PART_BYTES) continue;
    const data = Buffer.concat(waiting).toString("base64");
    await client.call("TrackerService/StageImport", { ...where, import_id, part: parts++, data });
    sent += waitingBytes;
    [waiting, waitingBytes] = [[], 0];
    progress.show(`Sent ${Math.round(sent / MIB)} MiB`, size && sent / size);
  }
  return { data: Buffer.concat(waiting).toString("base64"), ...(parts > 0 && { import_id, staged_parts: parts }) };
}

function outcomeLines(
  answer: JsonResponse<"TrackerService/ImportIssues">,
  name: string,
  dryRun: boolean,
  style: Style,
): Lines {
  const { created, updated, unchanged, conflicts, warnings } = answer;
  const tally = `${created} created, ${updated} updated, ${unchanged} unchanged`;
  const rows = conflicts.map(({ id, field, message }) => [style.id(id), field, message]);
  return [
    dryRun ? `Dry run of ${name}, with nothing stored: ${tally}.` : `Imported ${name}: ${tally}.`,
    section(count(conflicts.length, "conflict"), table(rows, style, { indent: "  ", whole: true }), style),
    listSection(count(warnings.length, "warning"), warnings, style),
  ];
}
