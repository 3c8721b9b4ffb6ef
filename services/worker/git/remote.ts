import { isAncestor } from "../../../libs/checkout/git/history.js";
import { findCommit, type Repository, requireCommit } from "../../../libs/checkout/git/repository.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { withDeadline } from "../deadline.js";
import { LANDED_BRANCH } from "../model/names.js";
import { retryGit } from "./retry-git.js";

const FETCH = ["fetch", "--quiet", "--no-write-fetch-head", "--no-tags", "--no-recurse-submodules", "--refmap="];
const PUSH = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"];
const TIMEOUT_MS = 10 * 60_000;

/** The git remote that the worker fetches from and pushes to. A repository with no remote acts as its own. */
export class Remote {
  #fetched = "";

  /** @param checkout Has the user's whole environment, including the credentials for a push. */
  constructor(
    private readonly checkout: Repository,
    /** The remote's name, or `.` for the local repository. */
    readonly name: string,
    /** The branch that changes are based on. */
    readonly baseBranch: string,
  ) {}

  get isLocal(): boolean {
    return this.name === ".";
  }

  /** The local repository as a remote, for leaving a branch there. */
  get local(): Remote {
    return new Remote(this.checkout, ".", this.baseBranch);
  }

  /** The branch that `land: merge` moves. */
  get mergeBranch(): string {
    return this.isLocal ? LANDED_BRANCH : this.baseBranch;
  }

  /** Returns whether this remote's URL ends in the forge repository `owner/name`. */
  async isAt(forgeRepository: string): Promise<boolean> {
    const address = await this.checkout.git.text(["ls-remote", "--get-url", "--", this.name]);
    const path = address.toLowerCase().replace(/(\.git)?\/*$/, "");
    return ["/", ":"].some((separator) => path.endsWith(separator + forgeRepository.toLowerCase()));
  }

  /** Fetches the base branch, and returns its current commit. */
  async fetchBase(signal?: AbortSignal): Promise<string> {
    const base = await this.fetchBranch(this.baseBranch, signal);
    if (base) return base;
    const place = this.isLocal ? "This repository" : `The remote ${this.name}`;
    const advice = "give it a commit, or name another as worker.base in muster.yaml";
    throw new Refusal("invalid_argument", `${place} has no branch ${quote(this.baseBranch)}: ${advice}.`);
  }

  /** Returns the commit to merge onto. Without a remote, that is `muster/landed` until the user has merged it. */
  async fetchMergeBase(signal?: AbortSignal): Promise<string> {
    const base = await this.fetchBase(signal);
    const landed = this.isLocal && (await this.fetchBranch(LANDED_BRANCH));
    return landed && !(await isAncestor(this.checkout, landed, base)) ? landed : base;
  }

  fetchBranch(branch: string, signal?: AbortSignal): Promise<string | undefined> {
    return this.fetch(`refs/heads/${branch}`, signal);
  }

  /** Fetches a full ref and returns its commit. No local ref moves, so other workers and the user are not affected. */
  fetch(ref: string, signal?: AbortSignal): Promise<string | undefined> {
    if (this.isLocal) return findCommit(this.checkout, ref);
    return retryGit(async () => {
      const lines = (await this.#call(["ls-remote", "--", this.name, ref], signal)).split("\n");
      const [commit] = lines.map((line) => line.split("\t")).find(([, name]) => name === ref) ?? [];
      if (commit && commit !== this.#fetched) {
        await this.#call([...FETCH, "--", this.name, ref], signal);
        this.#fetched = await requireCommit(this.checkout, commit);
      }
      return commit;
    }, signal);
  }

  /** Fetches a branch, and returns whether it contains the commit. */
  async branchContains(branch: string, commit: string, signal?: AbortSignal): Promise<boolean> {
    return contains(this.checkout, await this.fetchBranch(branch, signal), commit);
  }

  /**
   * Pushes `commit` to a branch without force. Returns false if the branch has moved on from `parent`. `beforePush`
   * runs before each try, and can throw to prevent the push.
   */
  push(
    commit: string,
    parent: string,
    branch: string,
    beforePush: () => Promise<void>,
    signal?: AbortSignal,
  ): Promise<boolean> {
    return retryGit(async () => {
      await beforePush();
      try {
        await this.#call([...PUSH, "--", this.name, `${commit}:refs/heads/${branch}`], signal);
        return true;
      } catch (error) {
        const tip = await this.fetchBranch(branch, signal);
        // The push may have succeeded even though its response was lost.
        if (await contains(this.checkout, tip, commit)) return true;
        if (tip && !(await isAncestor(this.checkout, tip, parent))) return false;
        throw error;
      }
    }, signal);
  }

  #call(args: readonly string[], signal: AbortSignal | undefined): Promise<string> {
    const timedOut = new Refusal(
      "unavailable",
      `The remote ${this.name} has not answered in ${TIMEOUT_MS / 60_000} minutes.`,
    );
    return withDeadline(TIMEOUT_MS, timedOut, signal, (either) => this.checkout.git.text(args, { signal: either }));
  }
}

export async function contains(repository: Repository, tip: string | undefined, commit: string): Promise<boolean> {
  if (!tip || !/^[0-9a-f]{40,64}$/.test(commit) || !(await findCommit(repository, commit))) return false;
  return isAncestor(repository, commit, tip);
}

/** Opens the configured remote, else `origin`, else the first one. The base defaults to its default branch. */
export async function openRemote(
  checkout: Repository,
  named: Readonly<{ remote?: string | undefined; base?: string | undefined }>,
): Promise<Remote> {
  const { git } = checkout;
  const known = (await git.text(["remote"])).split("\n").filter(Boolean);
  if (named.remote !== undefined && !known.includes(named.remote)) {
    const message = `This checkout has no remote ${quote(named.remote)}: add it, or correct worker.remote in muster.yaml.`;
    throw new Refusal("invalid_argument", message);
  }
  const name = named.remote ?? (known.includes("origin") ? "origin" : (known[0] ?? "."));
  const head = named.base ? "" : await git.text(["ls-remote", "--symref", "--", name, "HEAD"]);
  const base = named.base ?? /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(head)?.[1];
  if (base) return new Remote(checkout, name, base);
  const place =
    name === "." ? "This checkout is on no branch that has a commit" : `The remote ${name} has no default branch`;
  throw new Refusal("invalid_argument", `${place}: fix that, or name one as worker.base in muster.yaml.`);
}
