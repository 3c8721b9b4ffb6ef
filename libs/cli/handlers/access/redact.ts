import { fullName } from "../../../client/repository.js";
import { decodeText, NotTextError } from "../../../common/files/text-decoder.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import { readInput, STDIN } from "../../io/read-input.js";
import { table } from "../../terminal/table.js";

/** The text comes from stdin, so that it reaches neither the shell's history nor the list of processes. */
export async function redact({
  client,
  options: { preview },
  repository,
  terminal,
}: Invocation<{ preview?: boolean }>): Promise<Report> {
  const where = await repository();
  if (process.stdin.isTTY) terminal.warn("Paste the text, and end it with Enter and Ctrl+D.");
  const answer = await client.call("AdminService/Redact", { ...where, text: await readSecret(), preview });
  const isPending = !preview && !answer.finished;
  const shown = report(answer, ({ redaction_id, places, not_reached }, style) => {
    const name = style.id(fullName(where));
    const rows = places.map(({ service, table: place, rows: count }) => [service, place, String(count)]);
    const outcome = preview
      ? `The text is in these places of ${name}:`
      : `Redaction ${redaction_id} removed the text from ${name}:`;
    return [
      isPending
        ? `Redaction ${redaction_id} has not finished, and goes on by itself: \`muster status\` shows what holds it up.`
        : places.length === 0
          ? `No service holds the text in ${name}.`
          : outcome,
      table(rows, style, { indent: "  ", whole: true }),
      "A redaction cannot reach these, so revoke the secret too:",
      not_reached.map((place) => `  ${place}`),
    ];
  });
  return { ...shown, exitCode: isPending ? 1 : 0 };
}

async function readSecret(): Promise<string> {
  try {
    return decodeText(await readInput(STDIN));
  } catch (error) {
    throw error instanceof NotTextError ? new UsageError(`Cannot read stdin: ${error.message}.`) : error;
  }
}
