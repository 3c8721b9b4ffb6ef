import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { type ScratchFolder, scratchFolder } from "../../common/files/scratch-folder.js";
import { treePath } from "../../common/files/tree-path.js";
import { quote } from "../../contracts/refusal.js";
import type { Comparison } from "../git/changes.js";
import { withoutGitLocation } from "../git/git.js";
import { objectFolders, writeSnapshot } from "../git/snapshot.js";
import { readTreeFiles } from "../git/tree-files.js";
import { RunnerFailure } from "../runners/errors.js";
import { disableIgnoreFiles, obeysIgnoreFiles } from "../runners/ignore-files.js";
import { runTurn } from "../runners/run-turn.js";
import type { Reply, Turn } from "../runners/turn.js";
import type { JobSandboxes } from "../sandbox/job-sandboxes.js";
import { commandOf, type Gate } from "./policy.js";
import type { ReviewTarget } from "./target.js";

/** The temporary folders that one review's runners run in. They are created on first use, and shared by all gates. */
export class ReviewWorkspace {
  readonly #folders = new Map<string, Promise<string>>();
  #scratch: ScratchFolder | undefined;
  /** The judge's folder is separate from the snapshots, so that the judge cannot find the change next to it. */
  #judgeFolder: ScratchFolder | undefined;

  /** `key` names the change, so that each of its rounds runs under the same path. */
  constructor(
    private readonly target: ReviewTarget,
    private readonly key: string,
    private readonly sandboxes?: JobSandboxes,
  ) {}

  async run(
    { runner, definition }: Gate,
    turn: Pick<Turn, "task" | "system" | "prompt" | "session" | "signal" | "onEvent">,
  ): Promise<Reply> {
    const { repository } = this.target;
    const snapshot = obeysIgnoreFiles(runner)
      ? this.#folder("review", this.target, disableIgnoreFiles)
      : this.#folder("change", this.target);
    // A review nearly always follows the judge, so the snapshot is written meanwhile. That review reports any error.
    snapshot.catch(() => {});
    const cwd = turn.task === "judge" ? this.#emptyFolder() : await snapshot;
    const command = await Promise.all(commandOf(runner).map((word) => this.#locate(word)));
    const settings = command.length > 0 ? { ...runner, command } : runner;
    const conversations = join(repository.commonDir, "muster", "conversations");
    const { sandboxes } = this;
    const confinement = sandboxes && {
      sandboxes,
      home: `gate ${definition.name}`,
      read: await this.#readable(turn.task),
    };
    return runTurn(settings, { ...turn, cwd, conversations, confinement, env: withoutGitLocation(repository.git.env) });
  }

  async remove(): Promise<void> {
    await Promise.allSettled(this.#folders.values());
    await Promise.all([this.#scratch?.remove(), this.#judgeFolder?.remove()]);
  }

  /** A runner's script may load other files of the base, and a snapshot takes its history from the repository's objects. */
  async #readable(task: Turn["task"]): Promise<string[]> {
    const base = await this.#folders.get("base");
    return [...(base ? [base] : []), ...(task === "judge" ? [] : objectFolders(this.target.repository.objectsDir))];
  }

  #emptyFolder(): string {
    this.#judgeFolder ??= scratchFolder();
    return this.#judgeFolder.path;
  }

  /**
   * Resolves a word of a runner's command. A tracked script comes from the base, an untracked one from the checkout.
   */
  async #locate(word: string): Promise<string> {
    const { repository, policy, base, tree } = this.target;
    const path = treePath(word);
    if (!path) return word.startsWith("../") ? join(repository.root, word) : word;
    if (policy.files.includes(path)) return join(await this.#folder("base", { base, tree: policy.revision }), path);
    if (!word.includes("/") && !word.includes(".")) return word;
    if ((await readTreeFiles(repository, tree, [path])).has(path)) {
      const message = `The runner's ${quote(word)} comes with the change that it would review: commit it first, by itself.`;
      throw new RunnerFailure("failed", message);
    }
    const local = join(repository.root, path);
    return word.startsWith("./") || isFile(local) ? local : word;
  }

  #folder(name: string, content: Comparison, prepare?: (path: string) => void): Promise<string> {
    const make = async (): Promise<string> => {
      this.#scratch ??= scratchFolder(`review ${this.target.repository.root} ${this.key}`);
      const path = join(this.#scratch.path, name);
      mkdirSync(path);
      await writeSnapshot(this.target.repository, content, path);
      prepare?.(path);
      return path;
    };
    const folder = this.#folders.get(name) ?? make();
    this.#folders.set(name, folder);
    return folder;
  }
}

/** Catches errors, because a word of a command may be a whole script, which is too long for a file name. */
function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
