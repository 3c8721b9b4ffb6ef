import { createHash } from "node:crypto";
import type { Comparison } from "../../../../libs/checkout/git/changes.js";
import type { Worktree } from "../../git/worktree.js";
import type { ActiveRun } from "../../runs/active-run.js";
import type { CheckResult, Commands } from "./commands.js";

/** What `check` sees: a tree on top of a published commit, and the message of the commit that holds it. */
export interface Checked extends Comparison {
  readonly message: string;
}

/** Runs the check for one attempt. It remembers the results, so that no tree is checked twice. */
export class Checks {
  /** A hash of `setup` and `check`. */
  readonly command: string;
  /** The branch whose merge queue hears of each result. Undefined while the server has no queue. */
  reportsTo: string | undefined;
  readonly #results = new Map<string, CheckResult>();

  constructor(
    private readonly run: ActiveRun,
    private readonly worktree: Worktree,
    private readonly commands: Commands,
  ) {
    this.command = hash([run.context.settings.setup, run.context.settings.check]);
    const { passed } = worktree.state;
    if (passed) this.#results.set(passed.key, { failure: undefined, generated: passed.generated });
  }

  /** False if there is no check to run, so that every tree passes. */
  get exists(): boolean {
    return this.commands.hasCheck;
  }

  known(checked: Checked): CheckResult | undefined {
    return this.exists ? this.#results.get(this.#keyOf(checked)) : { failure: undefined, generated: [] };
  }

  async checkChange(checked: Checked, signal = this.run.signal): Promise<CheckResult> {
    const known = this.known(checked);
    if (known) return known;
    const [key, result] = [this.#keyOf(checked), await this.#run(checked, false, signal)];
    this.#results.set(key, result);
    if (!result.failure) this.worktree.saveState({ passed: { key, generated: [...result.generated] } });
    return result;
  }

  /** Checks a commit of the branch, with no change on top. */
  checkBase(commit: string, tree: string): Promise<CheckResult> {
    this.run.print(`Checking ${commit.slice(0, 12)} without the change`);
    return this.#run({ base: commit, tree, message: "" }, true, this.run.signal);
  }

  /** For when a failure may have been caused by an outage that is over. */
  forgetFailures(): void {
    for (const [key, { failure }] of this.#results) if (failure) this.#results.delete(key);
  }

  #run(checked: Checked, isBase: boolean, signal: AbortSignal): Promise<CheckResult> {
    const { checkSlots, settings } = this.run.context;
    const once = async (): Promise<CheckResult> => {
      const result = await this.commands.check(checked, isBase ? undefined : checked.message, signal);
      await this.#report(checked.tree, isBase, result);
      return result;
    };
    return checkSlots.use(signal, async () => {
      const first = await once();
      if (!first.failure || !settings.second_try) return first;
      this.run.print("The check failed, and gets a second try");
      const second = await once();
      if (!second.failure) this.run.print("The check is flaky: it has failed and passed on the same files");
      return second;
    });
  }

  async #report(tree: string, is_base: boolean, { failure }: CheckResult): Promise<void> {
    const { run, command, reportsTo: branch } = this;
    if (branch === undefined) return;
    const log = is_base && failure ? `${failure.output}\n${run.context.mask(failure.failure)}`.toWellFormed() : "";
    const check = { branch, tree, command, is_base, log, passed: !failure };
    await run.client.call("MergeQueueService/RecordCheck", { ...run.underLease, ...check });
  }

  #keyOf({ tree, message }: Checked): string {
    return hash([this.command, tree, message]);
  }
}

function hash(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}
