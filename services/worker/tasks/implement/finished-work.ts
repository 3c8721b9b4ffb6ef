import type { Worktree } from "../../git/worktree.js";
import type { ActiveRun } from "../../runs/active-run.js";
import type { Change } from "./change.js";
import type { TaskWatch } from "./task-watch.js";

/** The note in a worktree that its work only has to land. With it, a later run needs no turn of the agent. */
export class FinishedWork {
  /** The agent's answers so far, joined. */
  summary = "";
  /** The last run was stuck at a gate. A person may have waived its findings since, so they are not repeated. */
  wasBlocked = false;

  constructor(
    private readonly run: ActiveRun,
    private readonly worktree: Worktree,
    private readonly change: Change,
    private readonly task: TaskWatch,
  ) {}

  /** Returns whether an earlier run has finished the work, and its task has not changed since. */
  resume(): boolean {
    const { finished } = this.worktree.state;
    if (!finished) return false;
    this.forget();
    this.change.intent = finished.intent;
    this.wasBlocked = finished.isBlocked ?? false;
    if (finished.approval && finished.approval !== this.run.work.job.approved) return false;
    if (finished.taskHash !== this.task.hash) return false;
    this.summary = finished.summary;
    this.run.print("The work is finished, and only has to land");
    return true;
  }

  keep(waitsFor: Readonly<{ approval?: string; isBlocked?: boolean }> = {}): void {
    const finished = { intent: this.change.intent, summary: this.summary, taskHash: this.task.hash, ...waitsFor };
    this.worktree.saveState({ finished });
  }

  forget(): void {
    if (this.worktree.state.finished) this.worktree.saveState({ finished: undefined });
  }
}
