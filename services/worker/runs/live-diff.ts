import { setTimeout as sleep } from "node:timers/promises";
import type { Comparison } from "../../../libs/checkout/git/changes.js";
import type { Git } from "../../../libs/checkout/git/git.js";
import { isLongEnoughToMask } from "../../../libs/common/text/secrets.js";
import type { Masking } from "../../../libs/common/text/stream-masker.js";
import { peek } from "../git/peek.js";
import { readDiff, type ShownDiff } from "../git/read-diff.js";
import type { Worktree } from "../git/worktree.js";
import type { Diff } from "./uploader.js";

const PEEK_INTERVAL_MS = 2_000;
/** In a large repository, the pause grows to this many times what a look has taken. */
const PAUSE_FACTOR = 10;
const LAST_PEEK_TIMEOUT_MS = 5_000;

/** Keeps the server's copy of a run's diff current. A diff that cannot be read never fails the run. */
export class LiveDiff {
  #last: (Comparison & { readonly commit: string; readonly shown: ShownDiff }) | undefined;
  /** Counts the reads, so that a slow one cannot replace the result of a later one. */
  #reads = 0;

  constructor(
    private readonly masking: Masking,
    private readonly save: (diff: Diff) => void,
    private readonly warn: (text: string) => void,
  ) {}

  /** @param commit The commit that holds exactly this change, if there is one yet. */
  async show(git: Git, compared: Comparison, commit = ""): Promise<void> {
    await this.#read(++this.#reads, git, compared, commit).catch((error: Error) =>
      this.warn(`The diff cannot be shown. ${error.message}`),
    );
  }

  /** Shows the folder's files for as long as an agent's turn lasts. */
  async during<Value>(worktree: Worktree, turn: () => Promise<Value>): Promise<Value> {
    const ended = new AbortController();
    void this.#peekUntil(worktree, ended.signal);
    try {
      return await turn().finally(() => ended.abort());
    } catch (error) {
      // Nothing else reads the files of a turn that has failed or was stopped.
      await Promise.race([this.#peek(worktree), sleep(LAST_PEEK_TIMEOUT_MS, undefined, { ref: false })]);
      throw error;
    }
  }

  async #peekUntil(worktree: Worktree, signal: AbortSignal): Promise<void> {
    for (let pauseMs = PEEK_INTERVAL_MS; await sleep(pauseMs, true, { signal }).catch(() => false); ) {
      const startedAt = performance.now();
      await this.#peek(worktree);
      pauseMs = Math.max(PEEK_INTERVAL_MS, PAUSE_FACTOR * (performance.now() - startedAt));
    }
  }

  async #peek(worktree: Worktree): Promise<void> {
    const number = ++this.#reads;
    // A file can vanish while git reads it. The next look makes up for that.
    await peek(worktree, (git, compared) => this.#read(number, git, compared, "")).catch(() => {});
  }

  async #read(number: number, git: Git, { base, tree }: Comparison, commit: string): Promise<void> {
    const same = this.#last?.base === base && this.#last.tree === tree ? this.#last : undefined;
    if (same?.commit === commit) return;
    const shown = same?.shown ?? (await readDiff(git, { base, tree }, this.#mask));
    if (number !== this.#reads) return;
    this.#last = { base, tree, commit, shown };
    this.save({ base_commit: base, commit, ...shown });
  }

  /** A patch puts a sign before each line, so a secret of several lines is also masked line by line. */
  readonly #mask = (text: string): string =>
    this.masking.secrets
      .flatMap((secret) => (secret.includes("\n") ? secret.split("\n").filter(isLongEnoughToMask) : []))
      .reduce((masked, line) => masked.replaceAll(line.trim(), "[secret]"), this.masking.mask(text));
}
