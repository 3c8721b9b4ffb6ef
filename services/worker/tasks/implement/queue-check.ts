import type { ActiveRun } from "../../runs/active-run.js";
import type { Checked, Checks } from "./checks.js";

interface Running {
  readonly tree: string;
  readonly stop: AbortController;
  readonly ended: AbortSignal;
  readonly done: Promise<void>;
}

/** The one check that a queued change has running in the background. Its result goes to `Checks`. */
export class QueueCheck {
  #running: Running | undefined;

  constructor(
    private readonly run: ActiveRun,
    private readonly checks: Checks,
  ) {}

  get isRunning(): boolean {
    return this.#running !== undefined;
  }

  /** The signal that fires when the running check ends, if one is running. */
  get endSignals(): AbortSignal[] {
    return this.#running ? [this.#running.ended] : [];
  }

  /** A check of the same tree goes on, and one of another tree is stopped. */
  async start(checked: Checked): Promise<void> {
    if (this.#running?.tree === checked.tree) return;
    const { run, checks } = this;
    await this.stop();
    await run.giveUpPlace("queue");
    const [stop, end] = [new AbortController(), new AbortController()];
    const signal = AbortSignal.any([run.signal, stop.signal]);
    const check = async (): Promise<void> => {
      // The cause can be a change ahead, such as one whose Git LFS files only its own machine has.
      await checks.checkChange(checked, signal).catch((error: Error) => {
        if (!signal.aborted) run.print(`The check cannot run yet. ${error.message}`);
      });
      this.#running = undefined;
      end.abort();
    };
    this.#running = { tree: checked.tree, stop, ended: end.signal, done: check() };
  }

  async stop(): Promise<void> {
    this.#running?.stop.abort();
    await this.#running?.done;
  }
}
