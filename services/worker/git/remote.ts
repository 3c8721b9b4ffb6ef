import { isAbsolute, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Output, RunOptions } from "../../../libs/checkout/git/git.js";
import { isAncestor } from "../../../libs/checkout/git/history.js";
import { findCommit, type Repository, requireCommit } from "../../../libs/checkout/git/repository.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { withDeadline } from "../deadline.js";
import { LandingRefused, pushError } from "../model/landing-error.js";
import { Mirror } from "./mirror.js";
import { retryGit } from "./retry-git.js";
import type { UserCheckout } from "./user-checkout.js";

const FETCH = ["fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow", "--refmap="];
const PUSH = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"];
const TIMEOUT_MS = 10 * 60_000;

/** Where the mirror, and each run's own repository, keep the remote's branches. */
export const REMOTE_BRANCHES = "refs/remotes/origin/";

export interface Push {
  readonly commit: string;
  readonly parent: string;
  readonly branch: string;
  /** Runs before each try, and throws to forbid it. */
  beforePush(): Promise<void>;
}

/** A repository that the worker fetches from into its mirror, and pushes to, with the user's credentials. */
export class Remote {
  #fetched = "";

  constructor(
    readonly mirror: Mirror,
    /** The name of one of the user's remotes, or a URL. */
    readonly address: string,
  ) {}

  /**
   * Opens the mirror at `path`. A new one is first filled from a clone that the user has, which saves the download.
   *
   * @param clone A git folder, and the prefix of the remote's branches in it.
   */
  static async open(
    path: string,
    user: UserCheckout,
    address: string,
    clone?: Readonly<{ gitDir: string; branches: string }>,
  ): Promise<Remote> {
    const mirror = await Mirror.open(path, user, async (empty) => {
      if (!clone) return;
      // A partial clone lacks objects, and must not download them. The first fetch from the remote brings them all.
      const options = { allow: [1, 128], env: { GIT_NO_LAZY_FETCH: "1" } };
      const args = [...FETCH, "--no-tags", "--", clone.gitDir, `+${clone.branches}*:${REMOTE_BRANCHES}*`];
      await new Remote(empty, clone.gitDir).#call(args, options);
    });
    return new Remote(mirror, address);
  }

  async url(): Promise<string> {
    return (await this.#call(["ls-remote", "--get-url", "--", this.address])).stdout.toString().trim();
  }

  async defaultBranch(): Promise<string | undefined> {
    const { stdout } = await this.#call(["ls-remote", "--symref", "--", this.address, "HEAD"]);
    return /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(stdout.toString())?.[1];
  }

  fetchBranch(branch: string, signal?: AbortSignal): Promise<string | undefined> {
    return this.fetch(`refs/heads/${branch}`, signal);
  }

  /** Returns the commit at a full ref, after fetching its history. No ref moves, so workers never wait for each other. */
  fetch(ref: string, signal?: AbortSignal): Promise<string | undefined> {
    return retryGit(async () => {
      const lines = (await this.#call(["ls-remote", "--", this.address, ref], { signal })).stdout
        .toString()
        .split("\n");
      const [commit] = lines.map((line) => line.split("\t")).find(([, name]) => name === ref) ?? [];
      if (commit && commit !== this.#fetched) {
        await this.#call([...FETCH, "--no-tags", "--", this.address, ref], { signal });
        this.#fetched = await requireCommit(this.mirror.repository(), commit);
      }
      return commit;
    }, signal);
  }

  /** Updates the mirror's copies of these branches, which may be patterns, and of the tags in their history. */
  async fetchBranches(branches: readonly string[], signal?: AbortSignal): Promise<void> {
    const refspecs = branches.map((branch) => `+refs/heads/${branch}:${REMOTE_BRANCHES}${branch}`);
    await this.#call([...FETCH, "--prune", "--", this.address, ...refspecs], { signal });
  }

  /** Fetches a commit that no branch leads to. Most servers allow that. */
  async fetchCommit(commit: string, signal?: AbortSignal): Promise<void> {
    await this.#call([...FETCH, "--no-tags", "--", this.address, commit], { signal });
  }

  /** Whether a branch has a commit, which this machine may never have seen. */
  async branchContains(branch: string, commit: string, signal?: AbortSignal): Promise<boolean> {
    return contains(this.mirror.repository(), await this.fetchBranch(branch, signal), commit);
  }

  /** Downloads a commit's Git LFS files, or copies them from the user's checkout if it has them. */
  async fetchLargeFiles(commit: string, signal?: AbortSignal): Promise<void> {
    const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: join(this.mirror.user.commonDir, "objects") };
    await retryGit(() => this.#call(["lfs", "fetch", this.#lfsAddress, commit], { env, signal }), signal);
  }

  async pushLargeFiles(ids: readonly string[], signal?: AbortSignal): Promise<void> {
    if (ids.length === 0) return;
    const args = ["lfs", "push", "--object-id", this.#lfsAddress, ...ids];
    await retryGit(async () => {
      const { code, stderr } = await this.#call(args, { signal, allow: [1, 2, 128] });
      if (code !== 0) throw pushError("the Git LFS files", stderr);
    }, signal);
  }

  /** Moves a branch to `commit`, never by force. Returns false if the branch has moved away from `parent`. */
  push({ commit, parent, branch, beforePush }: Push, signal?: AbortSignal): Promise<boolean> {
    const repository = this.mirror.repository();
    return retryGit(
      async () => {
        await beforePush();
        const args = [...PUSH, "--", this.address, `${commit}:refs/heads/${branch}`];
        const { code, stderr } = await this.#call(args, { signal, allow: [1, 128] });
        if (code === 0) return true;
        const error = pushError(`the push to ${branch}`, stderr);
        const tip = await this.fetchBranch(branch, signal).catch(() => Promise.reject(error));
        // The push may have succeeded, and only its response been lost.
        if (await contains(repository, tip, commit)) return true;
        if (tip && !(await isAncestor(repository, tip, parent))) return false;
        throw error;
      },
      signal,
      (error) => !(error instanceof LandingRefused && error.isCertain),
    );
  }

  /** Git LFS takes a folder only as a URL. */
  get #lfsAddress(): string {
    return isAbsolute(this.address) ? pathToFileURL(this.address).href : this.address;
  }

  async #call(args: readonly string[], { signal, ...options }: RunOptions = {}): Promise<Output> {
    const git = await this.mirror.gitWithCredentials();
    const timedOut = new Refusal("unavailable", `The remote has not answered in ${TIMEOUT_MS / 60_000} minutes.`);
    return withDeadline(TIMEOUT_MS, timedOut, signal, (either) => git.run(args, { ...options, signal: either }));
  }
}

export async function contains(repository: Repository, tip: string | undefined, commit: string): Promise<boolean> {
  if (!tip || !/^[0-9a-f]{40,64}$/.test(commit) || !(await findCommit(repository, commit))) return false;
  return isAncestor(repository, commit, tip);
}
