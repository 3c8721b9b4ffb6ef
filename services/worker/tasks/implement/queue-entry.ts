import { findCommit } from "../../../../libs/checkout/git/repository.js";
import type { JsonResponse } from "../../../../libs/client/json-methods.js";
import {
  type CandidateState,
  MAX_PACK_BYTES,
  type TurnState,
  type WORKER_REASONS,
} from "../../../../libs/domain/runs/merge-queue.js";
import { packTree, unpack } from "../../git/candidates.js";
import { rebaseTree, treeOf } from "../../git/commits.js";
import type { Worktree } from "../../git/worktree.js";
import type { ActiveRun } from "../../runs/active-run.js";
import { LONG_POLL } from "../../runs/take-work.js";
import type { Change } from "./change.js";
import type { Checked, Checks } from "./checks.js";
import type { Destination } from "./destination.js";
import { QueueCheck } from "./queue-check.js";

type Turn = NonNullable<JsonResponse<"MergeQueueService/WatchTurn">["turn"]> & { readonly state: TurnState };

/** The change on top of another tree. `tree` is empty if the two conflict. */
interface Candidate extends Checked {
  readonly parent_tree: string;
  readonly on_job: string;
}

export interface QueueEntryParts {
  readonly run: ActiveRun;
  readonly worktree: Worktree;
  readonly change: Change;
  readonly checks: Checks;
  readonly destination: Destination;
}

/** When a change ahead leaves, those behind are told to wait for a moment. Their checks may still be of use. */
const GRACE = "3s";

/**
 * A change in the merge queue. While it waits, it is checked on top of the changes ahead. That only saves time: what
 * lands is rebased onto the real tip, and needs a check of exactly the tree that results.
 */
export class QueueEntry {
  readonly #check: QueueCheck;
  #candidate: Candidate | undefined;
  /** The newest commit of the branch that this run has fetched. */
  #tip: string;

  private constructor(
    private readonly parts: QueueEntryParts,
    private readonly request: Readonly<{ owner: string; name: string; lease: string; branch: string }>,
    private turn: Turn,
  ) {
    this.#tip = parts.worktree.base;
    this.#check = new QueueCheck(parts.run, parts.checks);
  }

  /** Returns undefined if the change has to pass the check by itself first. */
  static async join(parts: QueueEntryParts, checked: boolean): Promise<QueueEntry | undefined> {
    const request = { ...parts.run.underLease, branch: parts.destination.baseBranch };
    const { turn } = await parts.run.client.call("MergeQueueService/JoinQueue", { ...request, checked });
    return turn?.state === "left" ? undefined : new QueueEntry(parts, request, turn as Turn);
  }

  /** Set once the queue no longer has the change. */
  get left(): Pick<Turn, "departure"> | undefined {
    return this.turn.state === "left" ? this.turn : undefined;
  }

  /**
   * Waits until the change is first and has a result on the tip of the branch, and returns that commit. Returns
   * undefined if the change has left the queue, or a person has steered its run.
   */
  async waitForTurn(): Promise<string | undefined> {
    const { run, checks, destination } = this.parts;
    try {
      for (let prepared = "", reported: CandidateState | undefined; !run.instructions.hasNew && !this.left; ) {
        const { state, parent_tree } = this.turn;
        const progress = this.#progress();
        if (state === "first" && !checks.exists) return await destination.fetchTip();
        if (prepared !== `${state} ${parent_tree}`) {
          prepared = `${state} ${parent_tree}`;
          if (state !== "waiting" && checks.exists) reported = await this.#prepare();
        } else if (progress && progress !== reported) {
          reported = await this.#report(progress);
        } else if (state === "first" && !this.#check.isRunning) {
          // If the check could not run, the caller runs it again, and gets the error.
          return this.#tip;
        } else {
          await this.#waitForNews();
        }
      }
      return undefined;
    } finally {
      await this.#check.stop();
    }
  }

  /** Returns whether the change is still in the queue. */
  async refresh(): Promise<boolean> {
    await this.#watch("", this.parts.run.signal);
    return !this.left;
  }

  /** Returns whether the change, as its folder has it, may be pushed. After that, nobody can take it out. */
  async beginLanding(): Promise<boolean> {
    const { worktree, change } = this.parts;
    this.#candidate = { ...change.checked, parent_tree: await treeOf(worktree.repository, worktree.base), on_job: "" };
    await this.#report("landing");
    return this.turn.state === "first";
  }

  async leave(
    why: Readonly<{ reason: (typeof WORKER_REASONS)[number]; detail?: string; commit?: string }>,
  ): Promise<void> {
    const { client, context } = this.parts.run;
    const detail = context.mask(why.detail ?? "").toWellFormed();
    await client.call("MergeQueueService/LeaveQueue", { ...this.request, ...why, detail });
  }

  #progress(): CandidateState | undefined {
    if (!this.#candidate) return undefined;
    if (!this.#candidate.tree) return "conflict";
    const result = this.parts.checks.known(this.#candidate);
    return result ? (result.failure ? "failed" : "passed") : "checking";
  }

  /** Puts the change on top of the tree that the turn names, tells the queue, and starts the check. */
  async #prepare(): Promise<CandidateState | undefined> {
    const { run, worktree, change } = this.parts;
    const { repository } = worktree;
    const [before, { state, parent_job_id: on_job }] = [this.#candidate, this.turn];
    const parent_tree = state === "stacked" ? await this.#fetchParent(before) : await this.#fetchTipTree();
    if (!parent_tree) {
      // The change stays as it is until the queue names another tree, or it is first.
      this.#candidate = undefined;
      await this.#check.stop();
      return undefined;
    }
    const isSame = before?.parent_tree === parent_tree;
    const tree = isSame ? before.tree : await this.#rebaseOnto(parent_tree);
    const candidate = { ...change.checked, base: this.#tip, tree, parent_tree, on_job };
    this.#candidate = candidate;
    const pack = !isSame && tree ? await packTree(repository, candidate) : undefined;
    const reported = await this.#report(this.#progress() ?? "checking", pack);
    if (!isSame && on_job) run.print(`In the merge queue, on top of ${on_job}`);
    await (reported === "checking" ? this.#check.start(candidate) : this.#check.stop());
    return reported;
  }

  async #rebaseOnto(parent: string): Promise<string> {
    const { worktree, change } = this.parts;
    const { tree, conflicts } = await rebaseTree(worktree.repository, change.checked, parent);
    return conflicts.length > 0 ? "" : tree;
  }

  async #fetchTipTree(): Promise<string> {
    this.#tip = await this.parts.destination.fetchTip();
    return treeOf(this.parts.worktree.repository, this.#tip);
  }

  /** Gets the objects of the tree that the turn names. Returns undefined if they cannot be had. */
  async #fetchParent(before: Candidate | undefined): Promise<string | undefined> {
    const { run, worktree } = this.parts;
    const { parent_tree: tree, parent_run_id: run_id } = this.turn;
    if (before?.parent_tree === tree) return tree;
    const found = await run.client.call("MergeQueueService/GetCandidatePack", { ...this.request, run_id, tree });
    if (!found.pack) return undefined;
    const hasBase = (): Promise<unknown> => findCommit(worktree.repository, found.base_commit);
    if (!(await hasBase())) {
      await this.#fetchTipTree();
      if (!(await hasBase())) return undefined;
    }
    try {
      await unpack(worktree.repository, Buffer.from(found.pack, "base64"));
      return await treeOf(worktree.repository, tree);
    } catch (error) {
      run.print(`The change ahead cannot be read, so this one waits until it is first. ${(error as Error).message}`);
      return undefined;
    }
  }

  async #report(state: CandidateState, pack?: Buffer): Promise<CandidateState> {
    const { base: base_commit, tree, parent_tree, on_job } = this.#candidate ?? {};
    const { turn } = await this.parts.run.client.call("MergeQueueService/ReportCandidate", {
      ...this.request,
      candidate: { state, base_commit, tree, parent_tree, on_job },
      pack: pack && pack.length <= MAX_PACK_BYTES ? pack.toString("base64") : undefined,
    });
    this.turn = turn as Turn;
    return state;
  }

  /** Returns when the queue asks something new, the check ends, or a person steers. */
  async #waitForNews(): Promise<void> {
    const { run } = this.parts;
    if (!this.#check.isRunning) await run.giveUpPlace("queue");
    const isInDoubt = this.turn.state === "waiting" && this.#check.isRunning;
    const signal = AbortSignal.any([run.signal, run.instructions.signal, ...this.#check.endSignals]);
    try {
      await this.#watch(isInDoubt ? GRACE : LONG_POLL, signal);
      if (isInDoubt && this.turn.state === "waiting") await this.#check.stop();
    } catch (error) {
      if (run.signal.aborted || !signal.aborted) throw error;
    }
  }

  async #watch(wait: string, signal: AbortSignal): Promise<void> {
    const { state: known_state, parent_tree: known_parent_tree } = this.turn;
    const request = { ...this.request, known_state, known_parent_tree, wait };
    this.turn = (await this.parts.run.client.call("MergeQueueService/WatchTurn", request, { signal })).turn as Turn;
  }
}
