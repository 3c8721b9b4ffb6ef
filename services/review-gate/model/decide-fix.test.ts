import { expect, test } from "vitest";
import { GateDefinition, ReviewedChange, Verdict } from "../../../libs/contracts/index.js";
import { bind } from "../../../libs/domain/verdicts/digest.js";
import { decideFix } from "./decide-fix.js";

const GATE = GateDefinition.create({ name: "style", max_fix_lines: 10 });

const file = (path, new_blob, old_blob = "base") => ({
  path,
  old_mode: "100644",
  new_mode: "100644",
  old_blob,
  new_blob,
});
const FIXED = [file("cart.ts", "fixed")];
const reviewed = (grade = "MODERATE", more = {}) => {
  const [files, findings] = [[file("cart.ts", "first")], [{ number: 1, grade, path: "named.ts" }]];
  return Verdict.create({ ...bind(GATE, files), attestation: "self-attested", files, findings, ...more });
};

const given = (state = {}) => ({
  when(files, ...fix) {
    const { gate = GATE } = state;
    const caller = {
      account: "ann",
      author: "ann",
      attestation: "self-attested",
      runs: [],
      origin: ReviewedChange.create(),
    };
    const current = { ...caller, gate, files, ...bind(gate, files), lastVerdict: reviewed(), ...state };
    return decideFix(
      current,
      fix.map((one) => ({ path: "cart.ts", lines: 1, added: false, ...one })),
    ).events;
  },
});
const accepted = (lines) => [
  { $case: "fix_accepted", value: { verdict: { unreviewed_fix: { reviewed_digest: reviewed().digest, lines } } } },
];

test("a fix is accepted up to max_fix_lines", () => {
  expect(given().when(FIXED, { lines: 10 })).toMatchObject(accepted(10));
  expect(() => given().when(FIXED, { lines: 11 })).toThrow("it changes 11 lines");
});

test.each([
  [{ path: "named.ts" }, true],
  [{ path: "cart.test.ts", added: true }, true],
  [{ path: "tests/cart.py", added: true }, true],
  [{ path: "cart.test.ts" }, false],
  [{ path: "other.ts", added: true }, false],
])("whether a fix may also touch %j: %s", (extra, isAllowed) => {
  const when = () => given().when([...FIXED, file(extra.path, "new")], {}, { ...extra, lines: 0 });
  if (isAllowed) expect(when()).toMatchObject(accepted(2));
  else expect(when).toThrow("was not reviewed");
});

test("an empty fix, an unlisted change and a moved base are refused", () => {
  expect(() => given().when(reviewed().files)).toThrow("nothing has changed");
  expect(() => given().when(FIXED)).toThrow("is not in the fix");
  expect(() => given().when([file("cart.ts", "fixed", "moved")], {})).toThrow("has moved since the review");
});

test("a fix does not answer a MAJOR finding, or a verdict from before the gate changed", () => {
  expect(given({ lastVerdict: reviewed("MAJOR") }).when(FIXED, {})).toEqual([]);
  expect(given({ gate: { ...GATE, rules: ["No globals"] } }).when(FIXED, {})).toEqual([]);
});

test("only an independent caller fixes an independent verdict", () => {
  const verdict = reviewed("MODERATE", { attestation: "independent" });
  expect(() => given({ verdict }).when(FIXED, {})).toThrow("its verdict is independent");
  expect(given({ verdict, attestation: "independent" }).when(FIXED, {})).toMatchObject(accepted(1));
});

test("an advisory verdict is copied to a fix of any size", () => {
  const gate = { ...GATE, advisory: true };
  const lastVerdict = reviewed("MODERATE", { advisory: true, fingerprint: bind(gate, []).fingerprint });
  expect(given({ gate, lastVerdict }).when(FIXED, { lines: 500 })).toMatchObject(accepted(0));
});
