import type { ChangedFile } from "../../contracts/index.js";
import { type AutomaticMerge, automaticMerge, temporaryCommit } from "../git/automatic-merge.js";
import { changedFiles } from "../git/changes.js";
import { firstParentBase, mergeBases, touchesBlob } from "../git/history.js";
import type { Repository } from "../git/repository.js";
import type { Gate } from "./policy.js";
import { type ReviewTarget, readScope } from "./target.js";

const MISSING = "000000";

/** Compares the tree of a merge with what its parents account for. */
export class Merge {
  #automatic: Promise<AutomaticMerge> | undefined;

  constructor(
    private readonly target: ReviewTarget,
    private readonly parents: readonly string[],
  ) {}

  /** Returns the paths in a gate's scope whose content does not follow from the parents' changes in that scope. */
  async ownChanges(gate: Gate): Promise<Set<string>> {
    const { tree, conflicts } = await this.#automaticMerge();
    const [edited = [], ...fromParents] = await Promise.all(
      [tree, ...this.parents].map((base) => this.#scope(gate, base)),
    );
    const changed = fromParents.flat();
    // Some conflicts leave no markers, such as a file that one side has changed and the other has deleted.
    const conflicted = changed.filter(({ path }) => conflicts.has(path));
    // Git follows renames, so it can carry an edit from outside the scope into a file that the other side moved in.
    const moved = changed.filter(
      ({ path, old_mode }) => old_mode === MISSING && fromParents.every((files) => hasPath(files, path)),
    );
    const carried = moved.length > 0 && (await this.#movesEditOutOfScope(gate)) ? moved : [];
    return new Set([...edited, ...conflicted, ...carried].map(({ path }) => path));
  }

  /**
   * Whether the merge undoes changes of the merged commits. The diff to the first parent does not show that, so a
   * review of that diff does not account for it.
   */
  async undoesMergedChanges(gate: Gate): Promise<boolean> {
    const { repository, tree } = this.target;
    const own = await this.ownChanges(gate);
    if (own.size === 0) return false;
    // If nothing was undone, then merging the same commits into the result again changes nothing.
    const result = await temporaryCommit(repository, tree, this.parents.slice(0, 1));
    for (const path of await new Merge(this.target, [result, ...this.parents.slice(1)]).ownChanges(gate)) {
      if (own.has(path) && !(await this.#resolvesConflict(gate, path))) return true;
    }
    return false;
  }

  /**
   * Whether the file had a conflict, and the diff to the first parent shows a resolution that is no rollback. That
   * diff lacks the lines that the resolution drops from the other side, so an independent gate does not accept it.
   */
  async #resolvesConflict(gate: Gate, path: string): Promise<boolean> {
    const { repository } = this.target;
    const [first = "", tip = "", ...more] = this.parents;
    // Git makes no octopus merge with a conflict, and one between two later parents would not show in the diff.
    if (gate.definition.independent || more.length > 0) return false;
    if (!(await this.#automaticMerge()).conflicts.has(path)) return false;
    const file = (await this.#scope(gate, first)).find((changed) => changed.path === path);
    if (!file) return false;
    if (!hasPath(await this.#scope(gate, tip), path)) return true;
    const isRollback =
      file.new_mode !== MISSING && (await touchesBlob(repository, { start: first, tip }, file.new_blob));
    return !isRollback && !(await unverifiedAtFork(repository, first, tip)).has(path);
  }

  /** Whether a parent has edited a file outside the gate's scope, and the merge no longer has a file at that path. */
  async #movesEditOutOfScope(gate: Gate): Promise<boolean> {
    const { repository, tree } = this.target;
    for (const parent of this.parents) {
      const [all, inScope] = await Promise.all([
        changedFiles(repository, { base: parent, tree }),
        this.#scope(gate, parent),
      ]);
      const gone = all.filter(({ path, new_mode }) => new_mode === MISSING && !hasPath(inScope, path));
      for (const other of gone.length > 0 ? this.parents : []) {
        for (const base of await mergeBases(repository, parent, other)) {
          const edited = await changedFiles(repository, { base, tree: parent });
          if (gone.some(({ path }) => hasPath(edited, path))) return true;
        }
      }
    }
    return false;
  }

  #automaticMerge(): Promise<AutomaticMerge> {
    this.#automatic ??= automaticMerge(this.target.repository, this.parents);
    return this.#automatic;
  }

  async #scope(gate: Gate, base: string): Promise<ChangedFile[]> {
    return (await readScope({ ...this.target, base }, gate)).files;
  }
}

/**
 * Returns the paths that may be unreviewed in the commit where a branch forks from `main`. A commit that is not on
 * main's first-parent line may have landed under a merge's trailer, and then no reviewer saw that commit's own files.
 */
export async function unverifiedAtFork(repository: Repository, branch: string, main: string): Promise<Set<string>> {
  const paths = new Set<string>();
  for (const fork of await mergeBases(repository, branch, main)) {
    const base = await firstParentBase(repository, fork, main);
    if (base !== fork) for (const { path } of await changedFiles(repository, { base, tree: fork })) paths.add(path);
  }
  return paths;
}

function hasPath(files: readonly ChangedFile[], path: string): boolean {
  return files.some((file) => file.path === path);
}
