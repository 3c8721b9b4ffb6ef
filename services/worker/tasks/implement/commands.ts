import { TurnError } from "../../../../libs/checkout/runners/errors.js";
import { type RunningProgram, withProgram } from "../../../../libs/checkout/runners/program.js";
import type { LockedWorktree } from "../../git/worktrees.js";
import { LogTail } from "../../model/log-tail.js";
import type { ActiveRun } from "../../runs/active-run.js";

export interface CommandFailure {
  readonly failure: string;
  /** The end of the command's output, with secrets masked. */
  readonly output: string;
}

/** Runs `setup` and `check` in one worktree. On an untrusted branch it runs neither. */
export class Commands {
  constructor(
    private readonly run: ActiveRun,
    private readonly locked: LockedWorktree,
    private readonly untrusted: boolean,
  ) {}

  async setUp(tree: string): Promise<CommandFailure | undefined> {
    const failure = await this.#run("setup", tree);
    this.locked.worktree.saveState({ isSetUp: !failure });
    return failure;
  }

  /** Runs the check. After a rebase, a failure may come from new dependencies, so the slow `setup` runs only then. */
  async check(tree: string): Promise<CommandFailure | undefined> {
    const failure = await this.#run("check", tree);
    if (!failure || !this.run.context.settings.setup || this.locked.worktree.state.isSetUp) return failure;
    return (await this.setUp(tree)) ?? this.#run("check", tree);
  }

  async #run(name: "setup" | "check", tree: string): Promise<CommandFailure | undefined> {
    const { run, locked } = this;
    const { [name]: command, timeout } = run.context.settings;
    if (!command || this.untrusted) return undefined;
    await run.startStep(name);
    const [output, deadline] = [new LogTail(run.context.mask), AbortSignal.timeout(timeout)];
    const [cwd, env] = [locked.worktree.path, { ...run.context.environments.commands, MUSTER_HOME: locked.home }];
    // The check shares its folder with `setup` and the agent, so it also needs what they have installed in their home.
    const sandbox = run.sandboxes?.open({ home: "agent", command, env, write: [cwd, locked.home] });
    const options = {
      ...{ cwd, env, sandbox },
      signal: AbortSignal.any([run.signal, deadline]),
      onStderr: output.add,
    };
    const follow = ({ stdin, stdout, exit }: RunningProgram): typeof exit => {
      stdin.end();
      stdout.setEncoding("utf8").on("data", output.add);
      return exit;
    };
    const { failure } = await locked.worktree
      .excludingOutput(tree, () => withProgram(command, options, follow))
      .catch((error: unknown) => {
        if (error instanceof TurnError) throw new Error(`The ${name} failed: ${error.message}.`);
        if (run.signal.aborted || !deadline.aborted) throw error;
        return { failure: `it ran for over ${timeout / 1000} s` };
      })
      .finally(() => {
        run.log.add(output.read());
        sandbox?.explain(output.read());
        return sandbox?.close();
      });
    return failure ? { failure: `${command.join(" ")}: ${failure}`, output: output.read() } : undefined;
  }
}
