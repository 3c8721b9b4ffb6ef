import { createHash, createPublicKey, generateKeyPairSync } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { GateDefinition } from "../../libs/contracts/index.js";
import { bind } from "../../libs/domain/verdicts/digest.js";
import { publicKeyFor } from "../../libs/domain/verdicts/public-key.js";
import { writeTrailer } from "../../libs/domain/verdicts/trailer.js";

/** The lines of each file. They are written far enough apart for git to merge each one separately. */
export type Tree = Readonly<Record<string, readonly string[]>>;

/** What a reviewer saw: the files in scope, before and after. */
export interface Review {
  readonly trailer: string;
  readonly files: readonly { path: string; before?: readonly string[]; after?: readonly string[] }[];
}

export interface Commit {
  readonly id: string;
  readonly tree: Tree;
  readonly parents: readonly Commit[];
  readonly review: Review | undefined;
  /** The commit itself and all its ancestors, oldest first. */
  readonly history: ReadonlySet<Commit>;
}

const SETTINGS = "muster.yaml";
const SECRET = generateKeyPairSync("ed25519").privateKey;
const KEY = publicKeyFor("acme/shop", createPublicKey(SECRET));

/** A model of a repository with one gate. It writes git's objects itself, which is much faster than running git. */
export class ModelRepository {
  readonly commits: Commit[] = [];
  readonly reviews: Review[] = [];

  constructor(private readonly objectsDir: string) {}

  commit(parents: readonly Commit[], tree: Tree, review?: Review): Commit {
    const person = `test <test@example.com> ${1_700_000_000 + this.commits.length} +0000`;
    const header = [`tree ${this.#writeTree(tree)}`, ...parents.map(({ id }) => `parent ${id}`)];
    const text = [...header, `author ${person}`, `committer ${person}`, "", "Work", "", review?.trailer ?? ""];
    const history = new Set(this.commits.filter((old) => parents.some((parent) => parent.history.has(old))));
    const commit = { id: this.#write("commit", Buffer.from(text.join("\n"))), tree, parents, review, history };
    history.add(commit);
    this.commits.push(commit);
    return commit;
  }

  /** Commits with a trailer for the diff to the first parent. */
  reviewedCommit(parents: readonly Commit[], tree: Tree): Commit {
    return this.commit(parents, tree, this.#review(parents[0]?.tree ?? {}, tree));
  }

  #review(base: Tree, tree: Tree): Review {
    const gate = GateDefinition.create({ name: "a", ...gateOf(base) });
    const files = changedPaths(base, tree)
      .filter((path) => inScope(base, path))
      .map((path) => ({ path, before: base[path], after: tree[path] }));
    const side = (lines?: readonly string[]) =>
      lines ? ["100644", this.#writeFile(lines)] : ["000000", "0".repeat(40)];
    const changed = files.map(({ path, before, after }) => {
      const [[old_mode, old_blob], [new_mode, new_blob]] = [side(before), side(after)];
      return { path, old_mode, old_blob, new_mode, new_blob };
    });
    const counts = { major: 0, moderate: 0, minor: 0, waived: 0, unreviewedFix: false };
    const attestation = gate.independent ? "independent" : "self-attested";
    const statement = { gate: "a", reviewer: "m", attestation, ...counts };
    const review = { files, trailer: writeTrailer(statement, bind(gate, changed), KEY, SECRET) };
    this.reviews.push(review);
    return review;
  }

  #writeTree(tree: Tree, folder = ""): string {
    const paths = Object.keys(tree).filter((path) => path.startsWith(folder));
    const names = [...new Set(paths.map((path) => path.slice(folder.length).replace(/\/.*/, "/")))].sort();
    const entries = names.flatMap((name) => {
      const lines = tree[folder + name];
      const id = lines ? this.#writeFile(lines) : this.#writeTree(tree, folder + name);
      return [Buffer.from(lines ? `100644 ${name}\0` : `40000 ${name.slice(0, -1)}\0`), Buffer.from(id, "hex")];
    });
    return this.#write("tree", Buffer.concat(entries));
  }

  #writeFile(lines: readonly string[]): string {
    return this.#write("blob", Buffer.from(`${lines.join("\na\nb\nc\nd\n")}\n`));
  }

  #write(type: string, content: Buffer): string {
    const object = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
    const id = createHash("sha1").update(object).digest("hex");
    mkdirSync(join(this.objectsDir, id.slice(0, 2)), { recursive: true });
    writeFileSync(join(this.objectsDir, id.slice(0, 2), id.slice(2)), deflateSync(object));
    return id;
  }
}

export function withGate(tree: Tree, gate: Partial<GateDefinition>): Tree {
  const settings = { keys: [KEY.text], runners: { default: { kind: "claude" } }, gates: { a: gate } };
  return { ...tree, [SETTINGS]: [JSON.stringify(settings)] };
}

export function gateOf(tree: Tree): Pick<GateDefinition, "paths" | "rules" | "independent"> {
  return JSON.parse(tree[SETTINGS]?.[0] ?? "").gates.a;
}

export function inScope(tree: Tree, path: string): boolean {
  return path === SETTINGS || gateOf(tree).paths.some((folder) => path.startsWith(`${folder}/`));
}

export function changedPaths(one: Tree, other: Tree): string[] {
  return Object.keys({ ...one, ...other }).filter((path) => String(one[path]) !== String(other[path]));
}

/** Sets a file's lines, or deletes the file. */
export function withFile(tree: Tree, path: string, lines: readonly string[] | undefined): Tree {
  const { [path]: _old, ...others } = tree;
  return lines ? { ...others, [path]: lines } : others;
}

/** A three-way merge. Conflicting lines are joined into a new line. */
export function mergeTrees(base: Tree, ours: Tree, theirs: Tree): { tree: Tree; conflicts: string[] } {
  const conflicts: string[] = [];
  let tree = ours;
  for (const path of changedPaths(base, theirs).filter((path) => String(ours[path]) !== String(theirs[path]))) {
    const [old, our, their] = [base[path], ours[path], theirs[path]];
    if (String(old) === String(our)) tree = withFile(tree, path, their);
    else if (!old || !our || !their) conflicts.push(path);
    else {
      const lines = our.map((line, index) => {
        if (line === old[index]) return their[index] ?? "";
        if (their[index] === old[index] || their[index] === line) return line;
        conflicts.push(path);
        return path === SETTINGS ? line : `${line}+${their[index]}`;
      });
      tree = withFile(tree, path, lines);
    }
  }
  return { tree, conflicts };
}

export function mergeBase(one: Commit, other: Commit): Commit {
  return [...one.history].findLast((commit) => other.history.has(commit)) as Commit;
}

export function mergeCommits(ours: Commit, theirs: Commit): ReturnType<typeof mergeTrees> {
  return mergeTrees(mergeBase(ours, theirs).tree, ours.tree, theirs.tree);
}

/**
 * The oracle. It lists the lines in scope that differ between two commits, although no chain of edits that a reviewer
 * saw leads from one version of the line to the other. Only reviews whose trailers are in the range count.
 */
export function unaccountedLines(start: Commit, tip: Commit): { path: string; from?: string; to?: string }[] {
  const range = [...tip.history].filter((commit) => !start.history.has(commit));
  const paths = changedPaths(start.tree, tip.tree).filter(
    (path) => inScope(start.tree, path) && inScope(tip.tree, path),
  );
  return paths.flatMap((path) =>
    [0, 1].flatMap((index) => {
      const [from, to] = [start.tree[path]?.[index], tip.tree[path]?.[index]];
      const reached = new Set([from]);
      for (const line of reached) {
        for (const { review, parents } of range) {
          const file = review?.files.find((seen) => seen.path === path);
          if (!file) continue;
          // A self-attested gate takes the reviewed resolution of a conflict in place of both sides.
          const [first, ...merged] = parents as [Commit, ...Commit[]];
          const resolves =
            !gateOf(start.tree).independent &&
            String(file.before) === String(first.tree[path]) &&
            merged.some((other) => mergeCommits(first, other).conflicts.includes(path));
          if (resolves || file.before?.[index] === line) reached.add(file.after?.[index]);
        }
      }
      return reached.has(to) ? [] : [{ path, from, to }];
    }),
  );
}
