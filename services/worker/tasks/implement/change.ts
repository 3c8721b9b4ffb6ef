import { createHash } from "node:crypto";
import { changedFiles } from "../../../../libs/checkout/git/changes.js";
import { mayLand, type ReviewOutcome } from "../../../../libs/checkout/review/outcome.js";
import { readPolicy } from "../../../../libs/checkout/review/policy.js";
import { type ReviewTarget, targetOf } from "../../../../libs/checkout/review/target.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { finalCommit } from "../../git/commits.js";
import { findProtectedEdits, type ProtectedEdits } from "../../git/protected-edits.js";
import type { Worktree } from "../../git/worktree.js";
import { headline } from "../../model/answer.js";
import type { Rejection } from "../../model/feedback-prompt.js";
import { type FolderProblem, isNotice, isToldOnce } from "../../model/folder-problems.js";
import type { Run } from "../../model/run.js";
import type { ActiveRun } from "../../runs/active-run.js";
import { runGates } from "../../runs/gates.js";
import type { Checked, Checks } from "./checks.js";
import type { NewCommit } from "./destination.js";

export interface ChangeOptions {
  /** The change's name for the gates. */
  readonly name: string;
  /** The commit to read the gates from, if the change's base is untrusted. */
  readonly policyFrom: string | undefined;
  /** The job's earlier runs. */
  readonly earlier: readonly Run[];
}

export interface Unapproved {
  /** Identifies the paths and contents before and after the change. A person approves this digest. */
  readonly digest: string;
  readonly edits: ProtectedEdits | undefined;
}

/** The agent's work in a worktree, which becomes one commit once it passes the check and the gates. */
export class Change {
  tree = "";
  intent: string;
  /** The ignored files of the agent's that it has been told will not land. */
  leftOut: readonly string[] = [];
  /** Set if the last `inspect` found that the change needs an approval that it does not have. */
  unapproved: Unapproved | undefined;
  #wasToldOfProtection = false;
  #problems: readonly FolderProblem[] = [];
  readonly #noticesGiven = new Set<FolderProblem["kind"]>();
  #awaitsFix = false;

  constructor(
    private readonly run: ActiveRun,
    private readonly worktree: Worktree,
    private readonly checks: Checks,
    private readonly options: ChangeOptions,
  ) {
    this.intent = headline(run.work.run.title) || headline(`Resolve ${run.work.job.id}`);
  }

  /** The folder is in a state that the agent must fix. Moving it to another base would lose work. */
  get isBlocked(): boolean {
    return this.#problems.some((problem) => !isNotice(problem));
  }

  /** The change as the check sees it. */
  get checked(): Checked {
    return { base: this.worktree.base, tree: this.tree, message: this.#message([]) };
  }

  /** Reads what the agent has left in its folder. */
  async collect(): Promise<void> {
    const { tree, problems } = await this.worktree.collect(this.#noticesGiven);
    this.tree = tree;
    await this.#show();
    const ignored = (await this.isEmpty()) ? await this.worktree.findIgnoredWork(tree, []) : undefined;
    this.#problems = [...this.#problems.filter(isNotice), ...problems, ...(ignored ? [ignored] : [])];
  }

  isEmpty(): Promise<boolean> {
    return this.worktree.isEmpty(this.tree);
  }

  async moveOnto(base: string): Promise<Rejection | undefined> {
    if (base === this.worktree.base) return undefined;
    this.tree = await this.worktree.rebase(this.tree, base);
    await this.#show();
    const paths = this.worktree.state.conflicts;
    return paths.length > 0 ? { kind: "conflict", paths } : undefined;
  }

  /** Returns what the agent must hear about its folder after a turn. A conflict with no markers is settled once shown. */
  async checkFolder(): Promise<Rejection | undefined> {
    const rejection = this.#reject(this.#problems);
    this.#problems = this.#problems.filter((problem) => !isNotice(problem));
    if (rejection) return rejection;
    const paths = await this.worktree.unresolved(this.tree);
    this.worktree.saveState({ conflicts: paths });
    return paths.length > 0 ? { kind: "conflict", paths } : undefined;
  }

  /** Looks for secrets and protected paths, before anything else sees the change. */
  async inspect(): Promise<Rejection | undefined> {
    const paths = await this.worktree.findSecrets(this.tree, this.run.context.environments.agentSecrets);
    if (paths.length > 0) return { kind: "secret", paths };
    this.unapproved = await this.#findUnapproved();
    if (!this.unapproved?.edits || this.#wasToldOfProtection) return undefined;
    this.#wasToldOfProtection = true;
    return { kind: "protected", paths: this.unapproved.edits.paths };
  }

  async check(): Promise<Rejection | undefined> {
    const { failure, generated } = await this.checks.checkChange(this.checked);
    const ignored = await this.worktree.findIgnoredWork(this.tree, generated);
    this.leftOut = ignored?.paths ?? [];
    if (failure && ignored) this.#noticesGiven.add("ignored");
    return failure ? { kind: "check", ...failure, ignored: this.leftOut } : this.#reject(ignored ? [ignored] : []);
  }

  async hasGates(): Promise<boolean> {
    return (await this.#reviewTarget()).policy.gates.length > 0;
  }

  /** Runs the gates. Content that already has a verdict is not reviewed again. */
  async review(): Promise<Rejection | ReviewOutcome> {
    const { run, intent } = this;
    const { name, earlier } = this.options;
    const target = await this.#reviewTarget();
    try {
      const outcome = await runGates(run, { target, change: name, intent, isFix: this.#awaitsFix, earlier });
      this.#awaitsFix = outcome.state === "fixes_required";
      if (mayLand(outcome)) return outcome;
      return { kind: "findings", gates: outcome.gates, isSmallFix: this.#awaitsFix };
    } catch (error) {
      if (error instanceof Refusal && error.reason === "intent_refused")
        return { kind: "intent", cause: error.message };
      throw error;
    }
  }

  /** Makes the commit that is to land, and copies it into the mirror. */
  async commit(verdicts: readonly string[]): Promise<NewCommit> {
    const { repository, base: parent } = this.worktree;
    const { mirror } = this.run.context.upstream.remote;
    const largeFiles = [...(await this.worktree.listLargeFiles(this.tree)).values()];
    // In a merge the base comes first, so that the trailers cover the pull request's whole change.
    const { merges } = this.worktree.state;
    const commit = await finalCommit(
      mirror,
      repository,
      { base: parent, tree: this.tree },
      this.#message(verdicts),
      merges,
    );
    await mirror.addCommit(repository, commit, parent);
    await this.#show(commit);
    return { commit, parent: merges ?? parent, largeFiles };
  }

  async #reviewTarget(): Promise<ReviewTarget> {
    const { repository, base } = this.worktree;
    const { policyFrom } = this.options;
    const compared = { base, tree: this.tree };
    return policyFrom
      ? { ...compared, repository, policy: await readPolicy(repository, policyFrom) }
      : targetOf(repository, compared);
  }

  #show(commit?: string): Promise<void> {
    const { repository, base } = this.worktree;
    return this.run.diff.show(repository.git, { base, tree: this.tree }, commit);
  }

  async #findUnapproved(): Promise<Unapproved | undefined> {
    const { repository, base } = this.worktree;
    const { context, work } = this.run;
    const compared = { base, tree: this.tree };
    const edits = await findProtectedEdits(repository, compared, context.settings);
    if (!edits && !context.settings.approve) return undefined;
    const digest = createHash("sha256")
      .update(JSON.stringify(await changedFiles(repository, compared)))
      .digest("hex");
    return digest === work.job.approved ? undefined : { digest, edits };
  }

  /** Returns a rejection for these problems, without the notices that the agent has already had. */
  #reject(found: readonly FolderProblem[]): Rejection | undefined {
    const problems = found.filter(({ kind }) => !this.#noticesGiven.has(kind));
    for (const { kind } of problems.filter(isToldOnce)) this.#noticesGiven.add(kind);
    return problems.length > 0 ? { kind: "folder", problems } : undefined;
  }

  /** The agent supplies only the intent, which is one line and so cannot forge a trailer. */
  #message(verdicts: readonly string[]): string {
    const { issue, dispatch } = this.run.work;
    const about = [
      ...(issue ? [`Muster-Issue: ${headline(issue.id)}`] : []),
      ...(dispatch?.thread ? [`Muster-Thread: ${headline(dispatch.thread.id)}`] : []),
    ];
    return `${this.run.context.mask(this.intent)}\n\n${[...about, ...verdicts].join("\n")}\n`;
  }
}
