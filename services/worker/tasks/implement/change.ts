import { mayLand, type ReviewOutcome } from "../../../../libs/checkout/review/outcome.js";
import { readPolicy } from "../../../../libs/checkout/review/policy.js";
import { targetOf } from "../../../../libs/checkout/review/target.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { Worktree } from "../../git/worktree.js";
import { headline } from "../../model/answer.js";
import type { Rejection } from "../../model/feedback-prompt.js";
import type { ActiveRun } from "../../runs/active-run.js";
import { runGates } from "../../runs/gates.js";
import type { Commands } from "./commands.js";

export interface ChangeOptions {
  /** The change's name for the gates. */
  readonly name: string;
  /** The commit to read the gates from, if the change's base is untrusted. */
  readonly policyFrom: string | undefined;
}

/** The agent's work in a worktree, which becomes one commit once it passes the check and the gates. */
export class Change {
  tree = "";
  intent: string;
  #awaitsFix = false;

  constructor(
    private readonly run: ActiveRun,
    private readonly worktree: Worktree,
    private readonly commands: Commands,
    private readonly options: ChangeOptions,
  ) {
    this.intent = headline(run.work.run.title) || headline(`Resolve ${run.work.job.id}`);
  }

  /** Reads the agent's files into `tree`, and commits them on the worktree's branch. */
  async collect(): Promise<void> {
    this.tree = await this.worktree.tree();
    if (!(await this.isEmpty())) await this.commit([]);
  }

  isEmpty(): Promise<boolean> {
    return this.worktree.isEmpty(this.tree);
  }

  async moveOnto(base: string): Promise<Rejection | undefined> {
    if (base === this.worktree.base) return undefined;
    this.tree = await this.worktree.rebase(this.tree, base);
    const paths = this.worktree.conflicts;
    return paths.length > 0 ? { kind: "conflict", paths } : undefined;
  }

  /** Rejects the change if conflict markers remain. A conflict without markers is shown to the agent only once. */
  async checkConflicts(): Promise<Rejection | undefined> {
    const paths = await this.worktree.unresolved(this.tree);
    this.worktree.saveState({ conflicts: paths });
    return paths.length > 0 ? { kind: "conflict", paths } : undefined;
  }

  /** Runs the check and then the gates. Content that already has a verdict is not reviewed again. */
  async verify(): Promise<Rejection | ReviewOutcome> {
    const { run, tree, intent } = this;
    const paths = await this.worktree.findNewlyContaining(tree, run.context.environments.agentSecrets);
    if (paths.length > 0) return { kind: "secret", paths };
    const failure = await this.commands.check(tree);
    if (failure) return { kind: "check", ...failure };

    const { name, policyFrom } = this.options;
    const { checkout } = run.context;
    const compared = { base: this.worktree.base, tree };
    const target = policyFrom
      ? { ...compared, repository: checkout, policy: await readPolicy(checkout, policyFrom) }
      : await targetOf(checkout, compared);
    try {
      const outcome = await runGates(run, { target, change: name, intent, isFix: this.#awaitsFix });
      this.#awaitsFix = outcome.state === "fixes_required";
      if (mayLand(outcome)) return outcome;
      return { kind: "findings", gates: outcome.gates, isSmallFix: this.#awaitsFix };
    } catch (error) {
      if (error instanceof Refusal && error.reason === "intent_refused")
        return { kind: "intent", cause: error.message };
      throw error;
    }
  }

  /** Commits the work. The agent supplies only the intent, which is one line and so cannot forge a trailer. */
  async commit(verdicts: readonly string[]): Promise<string> {
    const { issue, dispatch } = this.run.work;
    const issueTrailer = issue && `Muster-Issue: ${headline(issue.id)}`;
    const threadTrailer = dispatch?.thread && `Muster-Thread: ${headline(dispatch.thread.id)}`;
    const trailers = [issueTrailer, threadTrailer, ...verdicts].filter(Boolean);
    const message = `${this.run.context.mask(this.intent)}\n\n${trailers.join("\n")}\n`;
    return this.worktree.commit(this.tree, message);
  }
}
