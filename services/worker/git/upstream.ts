import { isAncestor } from "../../../libs/checkout/git/history.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { LANDED_BRANCH } from "../model/names.js";
import { Remote } from "./remote.js";
import { configValue, type UserCheckout } from "./user-checkout.js";

/** Where changes start from and go to: one of the user's remotes or, if there is none, the user's own repository. */
export class Upstream {
  /** The user's own repository, as a place to leave a branch. */
  readonly local: Remote;

  private constructor(
    readonly remote: Remote,
    /** Undefined if the checkout has no remote. */
    readonly name: string | undefined,
    readonly baseBranch: string,
  ) {
    this.local = new Remote(remote.mirror, remote.mirror.user.commonDir);
  }

  /** Uses the named remote, else `origin`, else the first. Its default branch is the base, unless one is named. */
  static async open(
    mirrorPath: string,
    user: UserCheckout,
    named: Readonly<{ remote?: string | undefined; base?: string | undefined }>,
  ): Promise<Upstream> {
    const known = (await user.git.text(["remote"])).split("\n").filter(Boolean);
    if (named.remote !== undefined && !known.includes(named.remote)) {
      const message = `This checkout has no remote ${quote(named.remote)}: add it, or correct worker.remote in muster.yaml.`;
      throw new Refusal("invalid_argument", message);
    }
    const name = named.remote ?? (known.includes("origin") ? "origin" : known[0]);
    const isPartial = configValue(user.config, `remote.${name}.promisor`) === "true";
    const clone = name && !isPartial ? { gitDir: user.commonDir, branches: `refs/remotes/${name}/` } : undefined;
    const remote = await Remote.open(mirrorPath, user, name ?? user.commonDir, clone);
    const current = (): Promise<string> =>
      user.git.text(["branch", "--list", "--format=%(if)%(HEAD)%(then)%(refname)%(end)"]);
    const base =
      named.base ?? (name ? await remote.defaultBranch() : /^refs\/heads\/(.+)$/m.exec(await current())?.[1]);
    if (base) return new Upstream(remote, name, base);
    const problem = name
      ? `The remote ${name} has no default branch`
      : "This checkout is on no branch that has a commit";
    throw new Refusal("invalid_argument", `${problem}: fix that, or name one as worker.base in muster.yaml.`);
  }

  /** The branch that `land: merge` moves. */
  get mergeBranch(): string {
    return this.name ? this.baseBranch : LANDED_BRANCH;
  }

  /** Whether the remote is the forge's repository `owner/name`, judging by its URL. */
  async isAt(forgeRepository: string): Promise<boolean> {
    const path = (await this.remote.url()).toLowerCase().replace(/(\.git)?\/*$/, "");
    return ["/", ":"].some((separator) => path.endsWith(separator + forgeRepository.toLowerCase()));
  }

  /** Returns the commit that a change starts from now. */
  async fetchBase(signal?: AbortSignal): Promise<string> {
    const base = await this.remote.fetchBranch(this.baseBranch, signal);
    if (base) return base;
    const place = this.name ? `The remote ${this.name}` : "This repository";
    const advice = "give it a commit, or name another as worker.base in muster.yaml";
    throw new Refusal("invalid_argument", `${place} has no branch ${quote(this.baseBranch)}: ${advice}.`);
  }

  /** Returns the commit that a merge goes on top of. `muster/landed` follows the user's branch once that contains it. */
  async fetchMergeBase(signal?: AbortSignal): Promise<string> {
    const base = await this.fetchBase(signal);
    const landed = !this.name && (await this.remote.fetchBranch(LANDED_BRANCH, signal));
    return landed && !(await isAncestor(this.remote.mirror.repository(), landed, base)) ? landed : base;
  }

  /** Updates the branches that an agent can look at: those that the user's clone follows. Stale ones do no harm. */
  async refreshBranches(signal: AbortSignal): Promise<void> {
    const branches = this.#followsAllBranches() ? ["*"] : [this.baseBranch];
    await this.remote.fetchBranches(branches, signal).catch(() => signal.throwIfAborted());
  }

  /** Moves the user's `origin/BRANCH` to a commit that has been pushed, as a push from the checkout would have. */
  async updateTrackingBranch(branch: string, commit: string): Promise<void> {
    if (!this.name || !(this.#followsAllBranches() || branch === this.baseBranch)) return;
    const { user, path } = this.remote.mirror;
    const flags = ["--quiet", "--no-write-fetch-head", "--no-tags", "--no-prune", "--no-recurse-submodules"];
    const refspec = `${commit}:refs/remotes/${this.name}/${branch}`;
    // It fails if another worker has already moved the ref further.
    await user.git.run(["fetch", ...flags, "--", path, refspec], { allow: [1, 128] });
  }

  #followsAllBranches(): boolean {
    const { config } = this.remote.mirror.user;
    return config.some(([key, value]) => key === `remote.${this.name}.fetch` && value.includes("refs/heads/*:"));
  }
}
