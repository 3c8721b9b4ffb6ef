import type { Comparison } from "../../../../libs/checkout/git/changes.js";
import { TurnError } from "../../../../libs/checkout/runners/errors.js";
import { type RunningProgram, withProgram } from "../../../../libs/checkout/runners/program.js";
import { draftCommit } from "../../git/commits.js";
import { type ProgramAccess, prepareAccess } from "../../git/program-access.js";
import { listIgnored } from "../../git/stage-files.js";
import type { LockedWorktree } from "../../git/worktrees.js";
import { LogTail } from "../../model/log-tail.js";
import type { ActiveRun } from "../../runs/active-run.js";

export interface CommandFailure {
  readonly failure: string;
  /** The end of the output, with secrets masked. */
  readonly output: string;
}

export interface CheckResult {
  readonly failure: CommandFailure | undefined;
  /** The ignored paths that `setup` and `check` have made. */
  readonly generated: readonly string[];
}

/** Runs `setup` and `check` for one job. On an untrusted branch it runs neither. */
export class Commands {
  constructor(
    private readonly run: ActiveRun,
    private readonly locked: LockedWorktree,
  ) {}

  /** Prepares the agent's folder, unless that has been done on the current base. */
  async setUp(tree: string): Promise<CommandFailure | undefined> {
    const { worktree } = this.locked;
    if (worktree.state.isSetUp || !this.#command("setup")) return undefined;
    const failure = await worktree.runSetup(tree, () => this.#run("setup", this.locked.access, "agent"));
    worktree.saveState({ isSetUp: !failure });
    return failure;
  }

  get hasCheck(): boolean {
    return this.#command("check") !== undefined;
  }

  /**
   * Runs `setup` and then `check` in a clean checkout of `tree`, so that nothing which will not land can help them.
   *
   * @param message For the commit that holds the change. Without one, `base` itself is checked out.
   */
  async check({ base, tree }: Comparison, message: string | undefined, signal: AbortSignal): Promise<CheckResult> {
    const { repository, state } = this.locked.worktree;
    const head = message === undefined ? base : await draftCommit(repository, { base, tree }, message);
    const contents = { base, tree, head, branch: state.branch };
    return this.run.context.checkFolders.use(repository, contents, this.run.folderOptions, async (folder) => {
      const access = await prepareAccess(folder);
      let failure = await this.#run("setup", access, "check", signal);
      if (!failure && this.#command("setup")) await folder.restore(tree);
      failure ??= await this.#run("check", access, "check", signal);
      return { failure, generated: await listIgnored(folder.git) };
    });
  }

  #command(name: "setup" | "check"): readonly string[] | undefined {
    return this.locked.worktree.state.untrusted ? undefined : this.run.context.settings[name];
  }

  /** @param home The check has its own, so that nothing which the agent has installed there can help it. */
  async #run(
    name: "setup" | "check",
    access: ProgramAccess,
    home: "agent" | "check",
    signal = this.run.signal,
  ): Promise<CommandFailure | undefined> {
    const { run, locked } = this;
    const { context } = run;
    const [command, { timeout }] = [this.#command(name), context.settings];
    if (!command) return undefined;
    signal.throwIfAborted();
    await run.startStep(name);
    const [output, deadline] = [new LogTail(context.mask), AbortSignal.timeout(timeout)];
    const { cwd, read, write } = access;
    const env = { ...context.environments.commands, ...access.env, TRACEPARENT: run.trace.traceparent };
    const sandbox = run.sandboxes?.open({ home, command, env, read, write });
    const record =
      (pipe: string) =>
      (text: string): void => {
        output.add(text);
        run.transcript.addOutput(pipe, text);
      };
    const options = {
      ...{ cwd, env, sandbox },
      signal: AbortSignal.any([signal, deadline]),
      onStderr: record("stderr"),
    };
    const follow = ({ stdin, stdout, exit }: RunningProgram): typeof exit => {
      stdin.end();
      stdout.setEncoding("utf8").on("data", record("stdout"));
      return exit;
    };
    const { failure } = await withProgram(command, options, follow)
      .catch((error: unknown) => {
        if (error instanceof TurnError) throw new Error(`The ${name} failed: ${error.message}.`);
        if (signal.aborted || !deadline.aborted) throw error;
        return { failure: `it ran for over ${timeout / 1000} s` };
      })
      .finally(() => {
        run.transcript.endStreams();
        run.log.add(output.read());
        sandbox?.explain(output.read());
        return sandbox?.close();
      });
    // The agent must fix the files in its own folder, so the output names those.
    const inAgentFolder = (text: string): string => text.replaceAll(cwd, locked.worktree.path);
    return failure
      ? { failure: inAgentFolder(`${command.join(" ")}: ${failure}`), output: inAgentFolder(output.read()) }
      : undefined;
  }
}
