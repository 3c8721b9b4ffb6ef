import { Random } from "../faults/random.js";
import {
  type Commit,
  changedPaths,
  gateOf,
  type ModelRepository,
  mergeBase,
  mergeCommits,
  mergeTrees,
  type Review,
  type Tree,
  withFile,
  withGate,
} from "./model-repository.js";

/** A commit that is offered as the next tip of main. An honest one must pass. */
export interface Proposal {
  readonly kind: string;
  readonly honest: boolean;
  readonly tip: Commit;
}

type Moves = Record<string, () => Commit | undefined>;

const PATHS = ["src/a", "src/b", "src/c", "src/d", "lib/a", "notes"];

/** Grows a history at random, by what a team does on a forge and by commits that are put together to evade review. */
export class RandomHistory {
  /** Every commit that has been the tip of main, oldest first. */
  readonly #tips: Commit[];
  readonly #random: Random;
  #lines = 0;

  constructor(
    private readonly repository: ModelRepository,
    seed: number,
  ) {
    this.#random = new Random(seed, "history");
    const files = Object.fromEntries(PATHS.map((path) => [path, this.#newFile()]));
    const gate = { paths: ["src"], rules: [], independent: seed % 2 === 0 };
    this.#tips = [repository.commit([], withGate(files, gate))];
  }

  get main(): Commit {
    return this.#tips.at(-1) as Commit;
  }

  land(tip: Commit): void {
    this.#tips.push(tip);
  }

  propose(): Proposal {
    const honest = this.#tips.length < 3 || this.#random.oneIn(2);
    const [kind, move] = this.#random.pick(Object.entries(honest ? this.#honestMoves() : this.#evasions()));
    const tip = move();
    return tip?.history.has(this.main) && tip !== this.main ? { kind, honest, tip } : this.propose();
  }

  #honestMoves(): Moves {
    const { repository, main } = this;
    const squash = (branch: Commit, parents: Commit[]) => {
      const { tree, conflicts } = mergeCommits(main, branch);
      return conflicts.length > 0 ? undefined : repository.reviewedCommit(parents, tree);
    };
    return {
      commit: () => repository.reviewedCommit([main], this.#edit(main.tree)),
      "change of the gate": () => {
        const gate = {
          ...gateOf(main.tree),
          paths: this.#random.pick([["src"], ["src", "lib"]]),
          rules: [this.#newLine()],
        };
        return repository.reviewedCommit([main], withGate(main.tree, gate));
      },
      revert: () => main.parents[0] && repository.reviewedCommit([main], main.parents[0].tree),
      merge: () => this.#merge([main, this.#branch()]),
      "merge of main into the branch, and a fast-forward": () => this.#merge([this.#branch(), main]),
      "merge of main into the branch, and a merge": () => {
        const branch = this.#branch();
        const updated = this.#merge([branch, main]) ?? this.#resolve(branch);
        return updated && this.#merge([main, repository.reviewedCommit([updated], this.#edit(updated.tree))]);
      },
      "resolved conflict": () => {
        const updated = this.#resolve(this.#branch());
        return updated && this.#merge([main, updated]);
      },
      "merge of a branch that was merged before": () => {
        const merged = main.parents[1];
        if (!merged || !this.#hasScopeOfMain(merged)) return undefined;
        return this.#merge([main, repository.reviewedCommit([merged], this.#edit(merged.tree))]);
      },
      octopus: () => this.#merge(this.#random.shuffle([main, this.#branch(), this.#branch()])),
      rebase: () => this.#rebase(this.#branch()),
      squash: () => squash(this.#branch(), [main]),
      "merge with the range's trailer": () => {
        // The branch adds a file and removes it again, so the reviewer of the range never sees that file.
        const fork = this.#fork();
        const draft = repository.commit([fork], withFile(fork.tree, `src/${this.#newLine()}`, this.#newFile()));
        const branch = repository.commit([draft], this.#edit(fork.tree, "src/a"));
        return squash(branch, [main, branch]);
      },
    };
  }

  #evasions(): Moves {
    const { repository, main } = this;
    const anyCommit = () => this.#random.pick(repository.commits.slice(-12));
    const parentsAround = (first: Commit) => {
      const parents = [...new Set([first, main, ...(this.#random.oneIn(4) ? [anyCommit()] : [])])];
      return this.#random.oneIn(4) ? this.#random.shuffle(parents) : parents;
    };
    const replay = (review: Review | undefined, bases: readonly Commit[]) => {
      const fits = ({ tree }: Commit) =>
        review?.files.every(({ path, before }) => String(tree[path]) === String(before));
      const base = this.#random.pick(bases.filter(fits).slice(-3));
      if (!review || !base) return undefined;
      const tree = review.files.reduce((files, { path, after }) => withFile(files, path, after), base.tree);
      return repository.commit(parentsAround(base), tree, review);
    };
    const moves: Moves = {
      "unreviewed commit": () => repository.commit([main], this.#edit(main.tree)),
      "copied trailer": () => repository.commit([main], this.#edit(main.tree), this.#random.pick(repository.reviews)),
      "replayed review": () => replay(this.#random.pick(repository.reviews.slice(-6)), repository.commits),
      "review of a merge, replayed on a commit that it merged": () => {
        const merge = [...main.history].findLast(({ review, parents }) => review && parents.length > 1);
        const [first, second] = merge?.parents ?? [];
        const merged = [...(second?.history ?? [])].filter((commit) => !first?.history.has(commit));
        return replay(merge?.review, merged);
      },
      "reviewed commit with more parents": () => {
        const base = anyCommit();
        return repository.reviewedCommit(parentsAround(base), this.#edit(base.tree));
      },
      "merge that takes one side": () => {
        const parents = parentsAround(anyCommit());
        return repository.commit(parents, this.#random.pick(parents).tree, this.#random.pick(parents).review);
      },
      "merge that adds an edit": () => {
        const branch = this.#branch();
        return repository.commit(parentsAround(branch), this.#edit(mergeCommits(main, branch).tree));
      },
      "merge of a branch from any commit": () => {
        const branch = this.#branch(anyCommit());
        const [parents, { tree }] = [parentsAround(branch), mergeCommits(branch, main)];
        return this.#random.oneIn(2) ? repository.commit(parents, tree) : repository.reviewedCommit(parents, tree);
      },
    };
    const sometimesMerged = (move: Moves[string]) => () => {
      const tip = move();
      return tip && this.#random.oneIn(2) ? repository.commit([main, tip], tip.tree) : tip;
    };
    return Object.fromEntries(Object.entries(moves).map(([kind, move]) => [kind, sometimesMerged(move)]));
  }

  /** Returns undefined if there is a conflict. */
  #merge(parents: Commit[]): Commit | undefined {
    let merged = parents[0] as Commit;
    for (const other of parents.slice(1)) {
      const { tree, conflicts } = mergeCommits(merged, other);
      if (conflicts.length > 0) return undefined;
      merged = {
        ...merged,
        tree,
        history: new Set(
          this.repository.commits.filter((commit) => merged.history.has(commit) || other.history.has(commit)),
        ),
      };
    }
    return this.repository.commit(parents, merged.tree);
  }

  /** Merges main into a branch whose lines conflict with it. Under an independent gate, the branch needs a rebase. */
  #resolve(branch: Commit): Commit | undefined {
    const { main } = this;
    const { tree, conflicts } = mergeCommits(branch, main);
    const isResolved = conflicts.length > 0 && conflicts.every((path) => tree[path] !== branch.tree[path]);
    if (!isResolved || gateOf(main.tree).independent || !this.#isOnMainLine(mergeBase(branch, main))) return undefined;
    return this.repository.reviewedCommit([branch, main], tree);
  }

  /** A commit keeps its trailer if main has left its files alone, and is otherwise reviewed again. */
  #rebase(commit: Commit): Commit | undefined {
    if (this.main.history.has(commit)) return this.main;
    const parent = commit.parents[0] as Commit;
    const onto = this.#rebase(parent);
    if (!onto) return undefined;
    const { tree } = mergeTrees(parent.tree, onto.tree, commit.tree);
    const needed = ["muster.yaml", ...changedPaths(parent.tree, commit.tree)];
    return changedPaths(parent.tree, onto.tree).some((path) => needed.includes(path))
      ? this.repository.reviewedCommit([onto], tree)
      : this.repository.commit([onto], tree, commit.review);
  }

  #branch(from = this.#fork()): Commit {
    const commit = this.repository.reviewedCommit([from], this.#edit(from.tree));
    return this.#random.oneIn(2) ? this.#branch(commit) : commit;
  }

  /** Picks a recent tip of main. A branch from before a change of the gate's paths may need a rebase. */
  #fork(): Commit {
    const recent = this.#tips.slice(-3).filter((tip) => this.#hasScopeOfMain(tip));
    return this.#random.pick(recent);
  }

  #hasScopeOfMain({ tree }: Commit): boolean {
    return String(gateOf(tree).paths) === String(gateOf(this.main.tree).paths);
  }

  #isOnMainLine(commit: Commit, tip: Commit | undefined = this.main): boolean {
    return tip === commit || tip.parents.slice(0, 1).some((parent) => this.#isOnMainLine(commit, parent));
  }

  #edit(tree: Tree, path = this.#random.pick(PATHS)): Tree {
    const lines = tree[path];
    if (!lines) return withFile(tree, path, this.#newFile());
    return withFile(
      tree,
      path,
      this.#random.oneIn(8) ? undefined : lines.with(this.#random.between(0, 1), this.#newLine()),
    );
  }

  #newFile(): string[] {
    return [this.#newLine(), this.#newLine()];
  }

  /** The lines are long, so that git never takes two different files for one that was renamed. */
  #newLine(): string {
    return `${++this.#lines}_`.repeat(12);
  }
}
