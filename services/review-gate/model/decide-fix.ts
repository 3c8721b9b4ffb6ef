import { invalidArgument } from "../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { ChangedFile, FixedFile, Verdict } from "../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { canBuildOn, carryAdvice, carryOver, fixAccepted, needsAnotherAccount, outcomeOf } from "./decide-round.js";
import { limitsOf } from "./gate.js";
import type { SubmissionState } from "./submission.js";
import { type GateOutcome, stateOf } from "./verdict.js";

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|testdata|e2e)\//i;
const TEST_FILE = /(^|\/)test_[^/]+$|[._-](test|spec)\.\w+$|[a-z](Tests?|Spec)\.\w+$/;
const NEW_ROUND = "run `muster review --intent …` for a new round";

/** Returns the verdict that a fix would address: the one on this digest, or else that of the last round. */
export function verdictToFix(current: SubmissionState): Verdict | undefined {
  const verdict = current.verdict ?? current.lastVerdict;
  return verdict && stateOf(verdict) === "fixes_required" && canBuildOn(current, verdict) ? verdict : undefined;
}

export function decideFix(
  current: SubmissionState,
  fix: readonly FixedFile[],
): { outcome: GateOutcome; events: EventBody[] } {
  const reviewed = verdictToFix(current);
  // The caller reports the size of the fix, so only an independent caller may fix an independent verdict.
  const needsIndependent =
    needsAnotherAccount(current) || (current.verdict && current.verdict.attestation !== current.attestation);
  if (needsIndependent && reviewed) {
    throw refused(current, "its verdict is independent", "have the reviewing account run `muster review --fixed`");
  }
  const verdict = reviewed
    ? carryOver(current, reviewed, measureFix(current, reviewed, fix))
    : !current.verdict && !needsIndependent && carryAdvice(current);
  return verdict
    ? { outcome: { verdict }, events: [fixAccepted(verdict)] }
    : { outcome: outcomeOf(current), events: [] };
}

function measureFix(current: SubmissionState, reviewed: Verdict, fix: readonly FixedFile[]): number {
  const [before, after] = [byPath(reviewed.files), byPath(current.files)];
  const named = new Set(reviewed.findings.map(({ path }) => path));
  const isAllowed = ({ path, added }: FixedFile): boolean =>
    before.has(path) || named.has(path) || (added && (TEST_FOLDER.test(path) || TEST_FILE.test(path)));
  const fixed = byPath(fix);

  for (const path of new Set([...before.keys(), ...after.keys()])) {
    const [was, is] = [before.get(path), after.get(path)];
    if (was && is && (was.old_blob !== is.old_blob || was.old_mode !== is.old_mode)) {
      throw refused(current, `the base of ${quote(path)} has moved since the review`, NEW_ROUND);
    }
    if (isSameResult(was, is)) continue;
    const file = fixed.get(path);
    if (!file)
      throw invalidArgument(
        "fix",
        `${quote(path)} differs from what was reviewed, and is not in the fix: ${NEW_ROUND}.`,
      );
    if (!isAllowed(file)) {
      throw refused(
        current,
        `${quote(path)} was not reviewed, is named by no finding, and is not a new test`,
        NEW_ROUND,
      );
    }
  }

  const lines = fix.filter(isAllowed).reduce((sum, file) => sum + Math.max(1, file.lines), 0);
  const { maxFixLines } = limitsOf(current.gate);
  if (lines === 0)
    throw refused(current, "nothing has changed since the review", "fix the findings, and stage the fix");
  if (lines > maxFixLines)
    throw refused(current, `it changes ${lines} lines, and max_fix_lines is ${maxFixLines}`, NEW_ROUND);
  return lines;
}

function isSameResult(one: ChangedFile | undefined, other: ChangedFile | undefined): boolean {
  return one?.new_blob === other?.new_blob && one?.new_mode === other?.new_mode;
}

function byPath<File extends { path: string }>(files: readonly File[]): Map<string, File> {
  return new Map(files.map((file) => [file.path, file]));
}

function refused({ gate }: SubmissionState, cause: string, remedy: string): Refusal {
  const message = `The gate ${gate.name} does not accept this fix, because ${cause}: ${remedy}.`;
  return new Refusal("fix_refused", message, { gate: gate.name });
}
