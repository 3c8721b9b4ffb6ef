import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../contracts/refusal.js";
import { bind } from "../../domain/verdicts/digest.js";
import type { PublicKey } from "../../domain/verdicts/public-key.js";
import { findTrailer, hasTrailer, type TrailerProblem } from "../../domain/verdicts/trailer.js";
import { type Commit, listCommits, mergeBases, type Range, readCommit } from "../git/history.js";
import { findCommit, type Repository } from "../git/repository.js";
import { type Gate, lastValidPolicy, type Policy, readPolicy } from "./policy.js";
import { type ReviewTarget, readScope, targetOf } from "./target.js";
import { Merge, unverifiedAtFork } from "./verify-merge.js";

export interface Problem {
  /** Empty if the commit could not be checked at all. */
  readonly gate: string;
  readonly cause: Cause;
  readonly message: string;
}

export interface CommitCheck {
  readonly commit: string;
  readonly subject: string;
  /** `covered` means that a merge's trailers vouch for the commit. `skipped` means that no blocking gate applies. */
  readonly state: "passed" | "covered" | "skipped" | "failed";
  readonly problems: readonly Problem[];
}

export interface Trust {
  /** Keys to trust in addition to those in muster.yaml. */
  readonly keys: readonly PublicKey[];
  /** `owner/name`. If given, keys for other repositories do not count. */
  readonly repository?: string | undefined;
}

/** What a line of commits is added to. */
interface Destination {
  /** The commit whose gates and keys apply, also to a branch that forked before it. */
  readonly start: string | undefined;
  /** The start, and the other commits that the line is merged with. */
  readonly heads: readonly string[];
}

/** How far a commit's trailers account for the diff to its first parent, at one gate. */
interface GateCheck {
  readonly gate: Gate;
  /** The diff, with the policy that the gate belongs to. */
  readonly target: ReviewTarget;
  readonly cause: TrailerProblem | "predates_gate" | undefined;
  readonly signed: boolean;
}

type Cause = TrailerProblem | "merge_adds_changes" | "merges_failed_commit" | "predates_gate" | "unreadable";

const EXPLANATIONS: Readonly<Record<Exclude<Cause, "unreadable">, string>> = {
  missing: "it has no trailer from this gate",
  malformed: "its trailer's token is malformed",
  unknown_key: "its trailer is signed with an unknown key: list the server's under keys in muster.yaml, or pass --key",
  definition: "its trailer was copied from another gate, or the gate or its docs have changed since the review",
  paths:
    "its trailer is for other files: it was copied from another commit, or the set of files changed after the review",
  contents:
    "its trailer is for other content: a file changed after the review, or the trailer was copied from another commit",
  modes: "a file's mode changed after the review",
  edited: "its trailer was edited: the signature does not match its counts and other fields",
  not_independent: "its verdict is self-attested, and the gate takes only an independent one",
  merge_adds_changes:
    "the merge adds or undoes changes that no trailer accounts for: rebase the branch and have it reviewed, or land it with the trailers of `muster review --range`",
  merges_failed_commit: "the merge brings in a commit that fails, and has no trailer that covers it",
  predates_gate: "its branch starts before this gate was what it is now: rebase it, and have it reviewed",
};

/**
 * Checks that reviewed changes account for every difference in scope between the start of a range and its tip, with
 * git and public keys alone. Returns the commits newest first.
 *
 * The proof goes forward from the start, one commit at a time. A commit must equal what is already accounted for (its
 * parent, or the automatic merge of its parents), apart from a change that its trailers sign.
 */
export async function verifyRange(repository: Repository, range: Range, trust: Trust): Promise<CommitCheck[]> {
  const ids = await listCommits(repository, range);
  const verification = new Verification(repository, new Set(ids), trust);
  await verification.checkLine(range.tip, { start: range.start, heads: range.start ? [range.start] : [] });
  return ids.flatMap((id) => verification.checks.get(id) ?? []);
}

/** Checks a commit message for one gate's trailer. Returns undefined if the gate has no files in scope. */
export async function checkGate(
  target: ReviewTarget,
  gate: Gate,
  message: string,
  keys: readonly PublicKey[],
): Promise<ReturnType<typeof findTrailer> | undefined> {
  const { files } = await readScope(target, gate);
  const { name, independent } = gate.definition;
  return files.length === 0
    ? undefined
    : findTrailer(message, { gate: name, independent, keys, ...bind(gate.definition, files) });
}

/** Returns the gates in whose scope a merge has changes of its own. */
export async function gatesTouchedByMerge(
  target: ReviewTarget,
  parents: readonly string[],
  gates: readonly Gate[],
): Promise<Gate[]> {
  const merge = new Merge(target, parents);
  const changes = await Promise.all(gates.map((gate) => merge.ownChanges(gate)));
  return gates.filter((_gate, index) => changes[index]?.size);
}

class Verification {
  readonly checks = new Map<string, CommitCheck>();
  readonly #policies = new Map<string, Promise<Policy>>();

  constructor(
    private readonly repository: Repository,
    private readonly inRange: ReadonlySet<string>,
    private readonly trust: Trust,
  ) {}

  /** Checks the commits along first parents. Each merge then checks the commits that it brings in. */
  async checkLine(tip: string, destination: Destination): Promise<void> {
    const line: Commit[] = [];
    for (let id: string | undefined = tip; id && this.#isNew(id); id = line.at(-1)?.parents[0]) {
      line.push(await readCommit(this.repository, id));
    }
    // Oldest first, so that the commit which a side branch starts from has been checked by the time of its merge.
    for (const commit of line.reverse()) {
      try {
        const problems = await this.#problemsOf(commit, destination);
        this.#record(commit, problems === undefined ? "skipped" : problems.length > 0 ? "failed" : "passed", problems);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        this.#record(commit, "failed", [{ gate: "", cause: "unreadable", message: error.message }]);
      }
    }
  }

  /** Returns undefined if no gate applies to the commit. */
  async #problemsOf(commit: Commit, destination: Destination): Promise<Problem[] | undefined> {
    const { repository } = this;
    const { start, heads } = destination;
    const [parent, ...merged] = commit.parents;
    if (parent && !this.inRange.has(parent) && !(await findCommit(repository, parent))) {
      throw new Refusal("invalid_argument", "This shallow clone lacks its parent: run git fetch --unshallow.");
    }
    // A first commit has no base that requires a review, so it is checked only if it has a trailer.
    if (!parent && !start && !hasTrailer(commit.message)) return undefined;
    const target = await targetOf(repository, { base: parent ?? repository.emptyTree, tree: commit.tree });
    const later = start && (await this.#isBehind(parent, destination)) ? await this.#policyAt(start) : undefined;
    const gates = await this.#checkGates(commit, target, later, heads);
    if (parent && merged.length > 0) return this.#problemsOfMerge(commit, gates, (later && start) || parent, heads);
    if (!gates.some(({ cause, signed }) => cause || signed)) return undefined;
    return gates.flatMap(({ gate, cause }) => (cause ? problem(gate, cause) : []));
  }

  /** Checks the gates of the commit's parent and, if the branch is behind, the `later` ones that it must meet too. */
  async #checkGates(
    { message }: Commit,
    target: ReviewTarget,
    later: Policy | undefined,
    heads: readonly string[],
  ): Promise<GateCheck[]> {
    const keys = [...this.trust.keys, ...(later ?? target.policy).keys].filter(
      (key) => key.repository === (this.trust.repository?.toLowerCase() ?? key.repository),
    );
    const checks: GateCheck[] = [];
    for (const gate of blocking(target.policy)) {
      const found = await checkGate(target, gate, message, keys);
      const cause = found && "problem" in found ? found.problem : undefined;
      checks.push({ gate, target, cause, signed: found !== undefined && !cause });
    }
    if (!later) return checks;
    for (const gate of blocking(later)) {
      const own = checks.find((check) => isNamedAlike(gate, check.gate));
      const cause = (await evadesGate(target, later, gate, heads)) ? "predates_gate" : own?.cause;
      checks.push({ gate, target: { ...target, policy: later }, cause, signed: false });
    }
    return checks;
  }

  async #problemsOfMerge(
    { parents }: Commit,
    gates: readonly GateCheck[],
    start: string,
    heads: readonly string[],
  ): Promise<Problem[]> {
    const { repository } = this;
    const [parent, ...merged] = parents;
    const broughtIn = (await Promise.all(merged.map((tip) => listCommits(repository, { start: parent, tip })))).flat();
    // The diff to the first parent is the whole difference only if that parent has everything that has landed so far.
    const isWholeDiff = broughtIn.every((id) => this.#isNew(id));
    if (isWholeDiff && gates.some(({ signed }) => signed) && !gates.some(({ cause }) => cause)) {
      for (const id of broughtIn) this.#record(await readCommit(repository, id), "covered");
      return [];
    }
    for (const [index, tip] of merged.entries()) {
      await this.checkLine(tip, { start, heads: [...new Set([...heads, ...parents.slice(0, index + 1)])] });
    }

    const failed = broughtIn.flatMap((id) => this.checks.get(id)?.problems ?? []).map(({ gate }) => gate);
    const problems: Problem[] = [];
    for (const { gate, target, cause } of gates) {
      if (isWholeDiff && !cause) continue;
      const merge = new Merge(target, parents);
      if (cause ? (await merge.ownChanges(gate)).size > 0 : await merge.undoesMergedChanges(gate)) {
        const hasBadTrailer = cause && cause !== "missing" && cause !== "predates_gate";
        problems.push(problem(gate, hasBadTrailer ? cause : "merge_adds_changes"));
      } else if (failed.includes(gate.definition.name) || failed.includes("")) {
        problems.push(problem(gate, "merges_failed_commit"));
      }
    }
    return problems;
  }

  /** Whether the gates and keys in a commit may be out of date, or may come from a commit that nobody reviewed. */
  async #isBehind(commit: string | undefined, { start, heads }: Destination): Promise<boolean> {
    if (!commit) return true;
    for (const head of heads) {
      const forks = head === commit ? [head] : await mergeBases(this.repository, head, commit);
      if (head === start && !forks.includes(start)) return true;
      if (forks.some((fork) => this.checks.get(fork)?.state === "covered")) return true;
    }
    return false;
  }

  #isNew(commit: string): boolean {
    return this.inRange.has(commit) && !this.checks.has(commit);
  }

  #policyAt(commit: string): Promise<Policy> {
    const policy = this.#policies.get(commit) ?? rulingPolicy(this.repository, commit);
    this.#policies.set(commit, policy);
    return policy;
  }

  #record({ id, message }: Commit, state: CommitCheck["state"], problems: readonly Problem[] = []): void {
    // A branch that is behind is checked by two versions of a gate, which often find the same problem.
    const distinct = [...new Map(problems.map((found) => [`${found.gate} ${found.cause}`, found])).values()];
    this.checks.set(id, { commit: id, subject: message.split("\n", 1)[0] ?? "", state, problems: distinct });
  }
}

/** An invalid policy at the start of a range does not switch off the gates that were valid before it. */
async function rulingPolicy(repository: Repository, start: string): Promise<Policy> {
  const policy = await lastValidPolicy(repository, start);
  return policy?.gates.length ? policy : readPolicy(repository, start);
}

/** Whether a gate of a later policy requires more of a change than the policy of the change's own base did. */
async function evadesGate(target: ReviewTarget, later: Policy, gate: Gate, heads: readonly string[]): Promise<boolean> {
  const { repository, base, policy } = target;
  const { files } = await readScope({ ...target, policy: later }, gate);
  if (files.length === 0) return false;
  // A first commit defines its own gates, so they do not count here.
  const own = base === repository.emptyTree ? undefined : blocking(policy).find((other) => isNamedAlike(gate, other));
  if (!own || (gate.definition.independent && !own.definition.independent)) return true;
  // An older version of the gate counts only if that version was in force. Otherwise the author could have written it.
  for (const head of isDeepStrictEqual(own.definition, gate.definition) ? [] : heads) {
    const unverified = await unverifiedAtFork(repository, base, head);
    if (policy.files.some((path) => unverified.has(path))) return true;
  }
  const reviewed = new Set((await readScope(target, own)).files.map(({ path }) => path));
  return files.some(({ path }) => !reviewed.has(path));
}

function isNamedAlike(one: Gate, other: Gate): boolean {
  return one.definition.name === other.definition.name;
}

function blocking({ gates }: Policy): Gate[] {
  return gates.filter(({ definition }) => !definition.advisory);
}

function problem({ definition }: Gate, cause: keyof typeof EXPLANATIONS): Problem {
  return { gate: definition.name, cause, message: EXPLANATIONS[cause] };
}
