import { Refusal } from "../../contracts/refusal.js";
import { bind } from "../../domain/verdicts/digest.js";
import type { PublicKey } from "../../domain/verdicts/public-key.js";
import { findTrailer, hasTrailer, type TrailerProblem } from "../../domain/verdicts/trailer.js";
import { automaticMerge, type Commit, isAncestor, listCommits, type Range, readCommit } from "../git/history.js";
import { findCommit, type Repository } from "../git/repository.js";
import { type Gate, lastValidPolicy, type Policy, readPolicy } from "./policy.js";
import { type ReviewTarget, readScope, targetOf } from "./target.js";

export interface Problem {
  /** Empty if the commit could not be checked at all. */
  readonly gate: string;
  readonly cause: Cause;
  readonly message: string;
}

interface CommitCheck {
  readonly commit: string;
  readonly subject: string;
  /** `covered` means that a merge's trailers vouch for the commit. `skipped` means that no blocking gate applies. */
  readonly state: "passed" | "covered" | "skipped" | "failed";
  readonly problems: readonly Problem[];
}

interface Trust {
  /** Keys to trust in addition to those in muster.yaml. */
  readonly keys: readonly PublicKey[];
  /** `owner/name`. If given, keys for other repositories do not count. */
  readonly repository?: string | undefined;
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
  merge_adds_changes: "the merge makes changes of its own, and has no trailer for them",
  merges_failed_commit: "the merge has no trailer, and brings in a commit that fails",
  predates_gate: "its branch starts before this gate was what it is now: rebase it, and have it reviewed",
};

/** Checks every commit of a range against its first parent, with git and public keys alone. Newest first. */
export async function verifyRange(repository: Repository, range: Range, trust: Trust): Promise<CommitCheck[]> {
  const ids = await listCommits(repository, range);
  const verification = new Verification(repository, new Set(ids), trust);
  await verification.checkLine(range);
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

/** Returns the gates that have files in which a merge differs from the automatic merge of its parents. */
export async function gatesTouchedByMerge(
  target: ReviewTarget,
  parents: readonly string[],
  gates: readonly Gate[],
): Promise<Gate[]> {
  const own = { ...target, base: await automaticMerge(target.repository, parents) };
  const scopes = await Promise.all(gates.map((gate) => readScope(own, gate)));
  return gates.filter((_gate, index) => scopes[index]?.files.length);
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
  async checkLine({ start, tip }: Range): Promise<void> {
    const line: Commit[] = [];
    for (
      let id: string | undefined = tip;
      id && this.inRange.has(id) && !this.checks.has(id);
      id = line.at(-1)?.parents[0]
    ) {
      line.push(await readCommit(this.repository, id));
    }
    // Oldest first, so that the commit which a side branch starts from has been checked by the time of its merge.
    for (const commit of line.reverse()) {
      try {
        const problems = await this.#problemsOf(commit, start);
        this.#record(commit, problems === undefined ? "skipped" : problems.length > 0 ? "failed" : "passed", problems);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        this.#record(commit, "failed", [{ gate: "", cause: "unreadable", message: error.message }]);
      }
    }
  }

  async #problemsOf(commit: Commit, start: string | undefined): Promise<Problem[] | undefined> {
    const { repository } = this;
    const [parent, ...merged] = commit.parents;
    if (parent && !this.inRange.has(parent) && !(await findCommit(repository, parent))) {
      throw new Refusal("invalid_argument", "This shallow clone lacks its parent: run git fetch --unshallow.");
    }
    // A first commit has no base that requires a review, so it is checked only if it has a trailer.
    if (!parent && !start && !hasTrailer(commit.message)) return undefined;
    const target = await targetOf(repository, { base: parent ?? repository.emptyTree, tree: commit.tree });
    // A branch that starts before the range must meet the gates and keys at the start of the range too.
    const isBehind =
      start !== undefined && start !== parent && !(parent && (await isAncestor(repository, start, parent)));
    const required = isBehind ? await this.#policyAt(start) : target.policy;
    const keys = [...this.trust.keys, ...required.keys].filter(
      (key) => key.repository === (this.trust.repository?.toLowerCase() ?? key.repository),
    );

    const problems: Problem[] = [];
    let proven = 0;
    for (const gate of blocking(target.policy)) {
      const found = await checkGate(target, gate, commit.message, keys);
      if (found && "problem" in found) problems.push(problem(gate, found.problem));
      else if (found) proven += 1;
    }
    if (isBehind) problems.push(...(await gatesEvaded(target, required)).map((gate) => problem(gate, "predates_gate")));
    if (!parent || merged.length === 0) return problems.length + proven === 0 ? undefined : problems;

    const broughtIn = await this.#broughtIn(parent, merged);
    if (proven > 0 && problems.length === 0) {
      for (const id of broughtIn) if (!this.checks.has(id)) this.#record(await readCommit(repository, id), "covered");
    } else {
      for (const tip of merged) await this.checkLine({ start: isBehind ? start : parent, tip });
    }
    const unsigned = problems.filter(({ cause }) => cause === "missing" || cause === "predates_gate");
    // With an old first parent, a merge could discard what it merges, and the diff to that parent would not show it.
    const scopes = isBehind ? await Promise.all(blocking(required).map((gate) => readScope(target, gate))) : [];
    const outOfScope = blocking(required).filter((_gate, index) => scopes[index]?.files.length === 0);
    const unproven = [...blocking(required), ...blocking(target.policy)].filter(
      (gate, index, all) =>
        all.findIndex((other) => isNamedAlike(gate, other)) === index &&
        (outOfScope.includes(gate) || unsigned.some((found) => found.gate === gate.definition.name)),
    );
    const ofMerge = await this.#problemsOfMerge({ ...target, policy: required }, commit, unproven, broughtIn);
    return [...problems.filter((found) => !unsigned.includes(found)), ...ofMerge];
  }

  async #problemsOfMerge(
    target: ReviewTarget,
    { parents }: Commit,
    gates: readonly Gate[],
    broughtIn: readonly string[],
  ): Promise<Problem[]> {
    if (gates.length === 0) return [];
    const touched = await gatesTouchedByMerge(target, parents, gates);
    const failed = broughtIn.flatMap((id) => this.checks.get(id)?.problems ?? []).map(({ gate }) => gate);
    return gates.flatMap((gate) => {
      if (touched.includes(gate)) return problem(gate, "merge_adds_changes");
      return failed.includes(gate.definition.name) || failed.includes("") ? problem(gate, "merges_failed_commit") : [];
    });
  }

  async #broughtIn(start: string, tips: readonly string[]): Promise<string[]> {
    const lists = await Promise.all(tips.map((tip) => listCommits(this.repository, { start, tip })));
    return lists.flat().filter((id) => this.inRange.has(id));
  }

  #policyAt(commit: string): Promise<Policy> {
    const policy = this.#policies.get(commit) ?? rulingPolicy(this.repository, commit);
    this.#policies.set(commit, policy);
    return policy;
  }

  #record({ id, message }: Commit, state: CommitCheck["state"], problems: readonly Problem[] = []): void {
    this.checks.set(id, { commit: id, subject: message.split("\n", 1)[0] ?? "", state, problems });
  }
}

/** An invalid policy at the start of a range does not switch off the gates that were valid before it. */
async function rulingPolicy(repository: Repository, start: string): Promise<Policy> {
  const policy = await lastValidPolicy(repository, start);
  return policy?.gates.length ? policy : readPolicy(repository, start);
}

/** Returns the gates of a later policy that require more of a change than its own base's policy did. */
async function gatesEvaded(target: ReviewTarget, later: Policy): Promise<Gate[]> {
  const evaded: Gate[] = [];
  for (const gate of blocking(later)) {
    // A first commit defines its own gates, so they do not count here.
    const own =
      target.policy.revision !== target.tree
        ? blocking(target.policy).find((other) => isNamedAlike(gate, other))
        : undefined;
    const counts = own && (own.definition.independent || !gate.definition.independent);
    const reviewed = new Set(counts ? (await readScope(target, own)).files.map(({ path }) => path) : []);
    const { files } = await readScope({ ...target, policy: later }, gate);
    if (files.some(({ path }) => !reviewed.has(path))) evaded.push(gate);
  }
  return evaded;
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
