import { openRepository } from "../../../checkout/git/repository.js";
import { failingCommits } from "../../../checkout/review/verify-push.js";
import type { Invocation } from "../../framework/invocation.js";
import { readInput, STDIN } from "../../io/read-input.js";
import { namedRepository } from "./open-review.js";
import { trustAfterRename } from "./trust.js";

/** Git writes a line for each ref: the local name and commit, and then the remote's name and commit. */
const PUSHED_BRANCH = /^.* (\w+) refs\/heads\/\S+ (\w+)$/gm;

/** Warns of commits that were made without the commit-msg hook. The push goes ahead, because it may be only a backup. */
export async function warnBeforePush(invocation: Invocation): Promise<void> {
  const { args, cwd, env, terminal } = invocation;
  const refs = (await readInput(STDIN)).toString();
  const repository = await openRepository(cwd, env);
  const trust = { keys: [], repository: namedRepository(invocation) };
  const warnings = new Set<string>();
  for (const [, tip = "", remoteTip = ""] of refs.matchAll(PUSHED_BRANCH)) {
    const push = { remote: args[0] ?? "", tip, remoteTip };
    let failing = await failingCommits(repository, push, trust);
    const renamed = failing.length > 0 && (await trustAfterRename(invocation, trust));
    if (renamed) failing = await failingCommits(repository, push, renamed);
    for (const { commit, subject, problems } of failing) {
      const causes = problems.map(({ gate, message }) => `${gate && `${gate}: `}${message}`);
      warnings.add(`${commit.slice(0, 12)} (${subject}) will fail \`muster gate verify\`. ${causes.join("; ")}.`);
    }
  }
  for (const warning of warnings) terminal.warn(warning);
  if (warnings.size === 0) return;
  terminal.note(
    'To add the trailers to the last commit, run `muster review --amend --intent "…"` and `git commit --amend --no-edit`. For an earlier commit, stop there with `git rebase -i`.',
  );
}
