import type { Json } from "../../../client/json-methods.js";
import type { DiffFile } from "../../../contracts/index.js";
import { quote, Refusal } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { joinLines, type Lines, type Report } from "../../framework/report.js";
import { oneLine, sanitize } from "../../terminal/sanitize.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { count } from "../../views/text.js";

export async function diff(invocation: Invocation<{ stat: boolean }>): Promise<Report> {
  const { args, client, options, repository } = invocation;
  const [id = ""] = args;
  const answer = await client.call("RunsService/GetDiff", { ...(await repository()), id });
  if (!answer.diff) {
    const message = `There is no diff for ${quote(id)}: no agent has worked on it yet, or its diff has expired. See "muster runs".`;
    throw new Refusal("not_found", message, { id });
  }
  const { files, omitted_files } = answer.diff;
  const text = (style: Style): string =>
    joinLines([
      files.length === 0 && "Nothing has changed.",
      options.stat ? statLines(files, style) : files.map((file) => patchLines(file, style)),
      omitted_files > 0 && style.yellow(`[${count(omitted_files, "more file")} left out]`),
    ]);
  return { value: answer, text };
}

function statLines(files: readonly Json<DiffFile>[], style: Style): Lines {
  const rows = files.map(({ status, binary, additions, deletions, old_path, path }) => [
    status,
    binary ? "binary" : `${style.green(`+${additions}`)} ${style.red(`-${deletions}`)}`,
    oneLine(old_path ? `${old_path} -> ${path}` : path),
  ]);
  return table(rows, style, { whole: true });
}

function patchLines({ path, patch, truncated }: Json<DiffFile>, style: Style): Lines {
  const lines = sanitize(patch).split("\n").slice(0, -1);
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  const colours: Record<string, (text: string) => string> = { "+": style.green, "-": style.red, "@": style.dim };
  return [
    lines.map((line, at) =>
      firstHunk < 0 || at < firstHunk ? style.bold(line) : (colours[line.charAt(0)] ?? String)(line),
    ),
    truncated && style.yellow(`[The rest of the change to ${oneLine(path)} is left out, because it is too large]`),
  ];
}
