import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { isAmending } from "../../../checkout/git/amending.js";
import { readCommit } from "../../../checkout/git/history.js";
import { addToHook } from "../../../checkout/git/hooks.js";
import { openRepository } from "../../../checkout/git/repository.js";
import { isBlank, withTrailers } from "../../../checkout/review/commit-message.js";
import { lookUpVerdicts, trailersOf } from "../../../checkout/review/outcome.js";
import { type Gate, IN_THIS_CHANGE, readPolicy } from "../../../checkout/review/policy.js";
import type { ReviewTarget } from "../../../checkout/review/target.js";
import { checkGate, gatesTouchedByMerge } from "../../../checkout/review/verify.js";
import { shellQuote } from "../../../common/text/shell-quote.js";
import { Refusal } from "../../../contracts/refusal.js";
import { foldTrailer } from "../../../domain/verdicts/trailer.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { thisProgram } from "../mcp/this-program.js";
import { namedRepository, openReview, openTarget } from "./open-review.js";

/** The hook may be committed or shared by many repositories, so the path to `muster` is kept in git's config. */
const HOOK = `# Writes the review gates' trailers, or refuses the commit (muster gate install).
if muster=$(git config --get muster.command); then eval "$muster"' gate hook "$1"' || exit; fi
`;

/** Git passes the refs on stdin, so they are put back there for the rest of the hook. */
const PUSH_HOOK = `# Warns of commits that would fail muster gate verify (muster gate install).
if muster=$(git config --get muster.command) && muster_refs=$(cat) && [ -n "$muster_refs" ]; then
  printf '%s\\n' "$muster_refs" | eval "$muster"' gate pre-push -- "$1"' || true
  exec <<MUSTER_REFS
$muster_refs
MUSTER_REFS
fi
`;

export async function installHook(invocation: Invocation): Promise<Report> {
  const repository = await openRepository(invocation.cwd, invocation.env);
  const installed = addToHook(repository, "commit-msg", HOOK);
  const pre_push = addToHook(repository, "pre-push", PUSH_HOOK);
  const named = namedRepository(invocation);
  const command = [...thisProgram(), ...(named ? ["--repo", named] : [])];
  await repository.git.run(["config", "--local", "muster.command", command.map(shellQuote).join(" ")]);
  return report({ ...installed, pre_push }, (shown) => [
    [shown, shown.pre_push].map(({ path, outcome }) => [
      outcome === "unchanged" ? `The hook is already in ${path}` : `Installed the hook in ${path}`,
      (outcome === "joined" || outcome === "chained") && "The existing hook still runs, after Muster's.",
    ]),
    "For `muster gate verify`, list the line that `muster gate key` prints under keys in muster.yaml.",
  ]);
}

export async function runHook(invocation: Invocation): Promise<void> {
  const file = resolve(invocation.cwd, invocation.args[0] ?? "");
  const message = readFileSync(file);
  const amend = isAmending();
  const target = await openTarget(invocation, { amend });
  await readPolicy(target.repository, target.tree, IN_THIS_CHANGE).catch(({ message }: Error) =>
    invocation.terminal.warn(`On top of this commit, only a change that fixes its gates can be reviewed. ${message}`),
  );
  if (target.policy.gates.length === 0 || (await isBlank(target.repository, message))) return;

  const trailers: string[] = [];
  const unproven: Gate[] = [];
  for (const gate of target.policy.gates) {
    const found = await checkGate(target, gate, message.toString(), target.policy.keys);
    if (found && "trailer" in found) trailers.push(foldTrailer(found.trailer));
    else if (found) unproven.push(gate);
  }
  if (unproven.length > 0) trailers.push(...(await fetchTrailers(invocation, target, unproven, amend)));
  writeFileSync(file, await withTrailers(target.repository, message, trailers));
}

async function fetchTrailers(
  invocation: Invocation,
  target: ReviewTarget,
  gates: readonly Gate[],
  amend: boolean,
): Promise<string[]> {
  const blocking = gates.filter(({ definition }) => !definition.advisory);
  const parents = await mergeParents(target, amend);
  // A merge with no changes of its own needs no review, because its commits have their own trailers.
  const needed = parents.length > 1 ? await gatesTouchedByMerge(target, parents, blocking) : blocking;
  const results = await openReview(invocation, target)
    .then((review) => lookUpVerdicts({ ...review, gates }))
    .then(
      (outcome) => outcome.gates,
      (error: unknown) => (needed.length > 0 ? Promise.reject(error) : []),
    );

  const held = results.filter(
    ({ gate, state }) => state !== "passed" && needed.some(({ definition }) => definition.name === gate),
  );
  if (held.length === 0) return trailersOf(results);
  const review = `muster review${amend ? " --amend" : ""}`;
  const causes = held.map(({ gate, state, round }) => {
    if (state === "fixes_required") return `${gate} wants its MODERATE findings fixed (then run \`${review} --fixed\`)`;
    if (round > 0) return `${gate} has blocked this change (rework it, then run \`${review} --intent "…"\`)`;
    return `${gate} has no verdict on these exact bytes (run \`${review} --intent "what the change does"\`)`;
  });
  throw new Refusal("review_required", `The commit is refused: the gate ${causes.join(", and the gate ")}.`);
}

/** The parents of the commit that is being made, if that is a merge. */
async function mergeParents({ repository, base }: ReviewTarget, amend: boolean): Promise<readonly string[]> {
  if (amend) return (await readCommit(repository, "HEAD")).parents;
  const file = resolve(repository.root, await repository.git.text(["rev-parse", "--git-path", "MERGE_HEAD"]));
  return existsSync(file) ? [base, ...readFileSync(file, "utf8").trim().split("\n")] : [];
}
