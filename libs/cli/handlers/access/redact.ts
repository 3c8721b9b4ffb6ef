import type { JsonResponse } from "../../../client/json-methods.js";
import { fullName } from "../../../client/repository.js";
import { decodeText, NotTextError } from "../../../common/files/text-decoder.js";
import { Refusal } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import { readInput, STDIN } from "../../io/read-input.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { currentNameOf } from "../current-repository.js";

type Redaction = JsonResponse<"AdminService/Redact">;

/** The text comes from stdin, so that it reaches neither the shell's history nor the list of processes. */
export async function redact({
  client,
  options: { preview, deleted },
  repository,
  terminal,
}: Invocation<{ preview?: boolean; deleted?: boolean }>): Promise<Report> {
  const where = await repository();
  if (process.stdin.isTTY) terminal.warn("Paste the text, and end it with Enter and Ctrl+D.");
  const request = { ...where, text: await readSecret(), preview };
  const current = deleted ? fullName(where) : await currentNameOf(client, where);
  const answer = deleted
    ? await client.call("AdminService/RedactDeleted", request)
    : await client.call("AdminService/Redact", request).catch(pointToDeleted);
  const redactionsOf = (value: typeof answer): Redaction[] => ("redactions" in value ? value.redactions : [value]);
  const shown = report(answer, (safe, style) => {
    const name = `${deleted ? "the deleted " : ""}${style.id(current)}`;
    const redactions = redactionsOf(safe);
    return [redactions.map((one) => describeOutcome(one, name, style)), redactions.slice(-1).map(describeReach)];
  });
  return { ...shown, exitCode: redactionsOf(answer).some(isPending) ? 1 : 0 };
}

function isPending({ redaction_id, finished }: Redaction): boolean {
  return redaction_id !== "" && !finished;
}

function describeOutcome(redaction: Redaction, name: string, style: Style): Lines {
  const { redaction_id, places, issue_ids } = redaction;
  const rows = places.map(({ service, table: place, rows: count }) => [service, place, String(count)]);
  const outcome = redaction_id
    ? `Redaction ${redaction_id} removed the text from ${name}:`
    : `The text is in these places of ${name}:`;
  return [
    isPending(redaction)
      ? `Redaction ${redaction_id} has not finished, and goes on by itself: \`muster status\` shows what holds it up.`
      : places.length === 0
        ? `No service holds the text in ${name}.`
        : outcome,
    table(rows, style, { indent: "  ", whole: true }),
    issue_ids.length > 0 && `Issues: ${issue_ids.map((id) => style.id(id)).join(", ")}`,
  ];
}

/** Lines are named by number, because any of them may be secret. */
function describeReach({ secret_lines, ordinary_lines, not_reached }: Redaction): Lines {
  return [
    secret_lines.length > 0 && `Lines that look secret, and count wherever they stand: ${secret_lines.join(", ")}`,
    ordinary_lines.length > 0 && [
      `Lines that look ordinary, and count only within the whole text: ${ordinary_lines.join(", ")}`,
      "  If one of these is secret, redact it by itself.",
    ],
    "A redaction cannot reach these, so revoke the secret too:",
    not_reached.map((place) => `  ${place}`),
  ];
}

function pointToDeleted(error: unknown): never {
  if (!(error instanceof Refusal) || error.reason !== "repository_not_found") throw error;
  const message = `The repository does not exist, or this token cannot see it: check its name with "muster repos", or have an administrator add --deleted if it was deleted.`;
  throw new Refusal(error.reason, message);
}

async function readSecret(): Promise<string> {
  try {
    return decodeText(await readInput(STDIN));
  } catch (error) {
    throw error instanceof NotTextError ? new UsageError(`Cannot read stdin: ${error.message}.`) : error;
  }
}
