import { expect, test } from "vitest";
import { GateDefinition, ReviewedChange, Role } from "../../../libs/contracts/index.js";
import { evolveChange } from "./change.js";
import { decideSubmission, readSubmission } from "./submission.js";

const gate = GateDefinition.create({ name: "style" });
const FIRST = { changeName: "c", author: "ann", gate, digest: "d", origin: { base: "b", tree: "t" } };
const RECORDED = decideSubmission(FIRST).reduce(evolveChange, undefined);

const when = (more) => decideSubmission({ ...FIRST, change: RECORDED, ...more });
const read = (change, role) => {
  const call = { actor: { account: "ann" }, repository: { full_name: "acme/shop", former_names: [], role } };
  return readSubmission({ gate, files: [], change: ReviewedChange.create(change) }, call);
};

test("a first submission opens its change, and a repeat records nothing", () => {
  expect(decideSubmission(FIRST)).toMatchObject([{ $case: "change_opened" }, { $case: "change_submitted" }]);
  expect(when({})).toEqual([]);
});

test.each([{ digest: "e" }, { origin: { base: "moved", tree: "t" } }, { origin: { base: "b", tree: "u" } }])(
  "a submission with %j is recorded",
  (more) => expect(when(more)).toMatchObject([{ $case: "change_submitted", value: { reviewed: false } }]),
);

test("a verdict from elsewhere marks the digest reviewed, unless it was copied to a fix", () => {
  expect(when({ verdict: {} })).toMatchObject([{ value: { reviewed: true } }]);
  expect(when({ verdict: { unreviewed_fix: { reviewed_digest: "earlier" } } })).toEqual([]);
});

test("naming another author needs the role review, and a name has no colon", () => {
  expect(read({ author: "ANN" }, Role.ROLE_WRITE).mayReview).toBe(false);
  expect(read({ author: "eve" }, Role.ROLE_REVIEW).mayReview).toBe(true);
  expect(() => read({ author: "eve" }, Role.ROLE_WRITE)).toThrow("the role review");
  expect(() => read({ name: "eve:main" }, Role.ROLE_WRITE)).toThrow("is not a name");
});
