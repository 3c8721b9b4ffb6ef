import { readCommit, readRange } from "../../../checkout/git/history.js";
import { findCommit, openRepository } from "../../../checkout/git/repository.js";
import { verifyRange } from "../../../checkout/review/verify.js";
import { readPublicKey } from "../../../domain/verdicts/public-key.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { count } from "../../views/text.js";
import { namedRepository } from "./open-review.js";
import { trustAfterRename } from "./trust.js";

export async function verify(invocation: Invocation<{ key: string[] }>): Promise<Report> {
  const { args, options, cwd, env } = invocation;
  const trust = { keys: options.key.map(readPublicKey), repository: namedRepository(invocation) };
  const repository = await openRepository(cwd, env);
  const { start, tip } = await readRange(repository, args[0] ?? "HEAD");
  const [parent] = start ? [] : (await readCommit(repository, tip)).parents;
  const range = { start: start ?? (parent && (await findCommit(repository, parent))), tip };
  let commits = await verifyRange(repository, range, trust);
  const renamed = commits.some(({ state }) => state === "failed") && (await trustAfterRename(invocation, trust));
  if (renamed) commits = await verifyRange(repository, range, renamed);
  if (commits.length === 0 && start && start !== tip)
    invocation.terminal.warn(
      "The range has no commits, because its tip is older than its start. If a branch was forced back to that tip, nothing has reviewed what that undoes.",
    );

  const failed = commits.filter(({ state }) => state === "failed").length;
  const skipped = commits.filter(({ state }) => state === "skipped").length;
  const answer = report({ state: failed > 0 ? "failed" : "passed", commits }, (shown, style) => [
    shown.commits
      .filter(({ state }) => state === "failed")
      .map(({ commit, subject, problems }) => [
        `${style.red("failed")} ${style.id(commit.slice(0, 12))} ${subject}`,
        problems.map(({ gate, message }) => `  ${gate && `${gate}: `}${message}`),
      ]),
    failed > 0
      ? `${failed} of ${count(commits.length, "commit")} failed.`
      : `${count(commits.length, "commit")} passed${skipped > 0 ? `, ${skipped} with no blocking gate in scope` : ""}.`,
  ]);
  return { ...answer, exitCode: failed > 0 ? 1 : 0 };
}
