import { expect, test } from "vitest";
import { Job, Run } from "../../../libs/contracts/index.js";
import * as writes from "./decide-write.js";

const given = (run = {}, job = {}) => ({ run: Run.create({ id: "run-1", job_id: "j", ...run }), job: Job.create(job) });
const pull = (fields = {}) => ({
  id: "#2",
  isPr: true,
  author: "ann",
  self: "bot",
  pull: { head_branch: "fix" },
  ...fields,
});
const DENIED = expect.objectContaining({ reason: "permission_denied" });
const PUSHED = { commits: [{ branch: "fix", commit: "abc" }] };

test("a later run of the same work gets the same marker, and another dispatch does not", () => {
  const marker = (run) => writes.markerOf("r", given(run), "comment");
  expect(marker({ id: "run-2" })).toBe(marker({}));
  expect(marker({ dispatch_id: "d-1" })).not.toBe(marker({ dispatch_id: "d-2" }));
});

test("a marker counts only at the end of Muster's own post", () => {
  const text = writes.withMarker("Done", "m");
  const activity = [
    { actor: "eve", text },
    { actor: "bot", text: `${text} quoted` },
    { actor: "Bot", text: `${text}\n` },
  ];
  expect(writes.findMarked(pull({ activity }), "m")).toBe(activity[2]);
  expect(writes.findMarked(pull({ activity }), "other")).toBeUndefined();
});

test("a write goes to the named thread, else the run's, else the job's pull request", () => {
  const job = { pull_request: { thread_id: "#2" } };
  expect(writes.chooseThread(given({ thread_id: "#1" }, job), "#3")).toBe("#3");
  expect(writes.chooseThread(given({ thread_id: "#1" }, job), "")).toBe("#1");
  expect(writes.chooseThread(given({}, job), "")).toBe("#2");
  expect(() => writes.chooseThread(given(), "")).toThrow("no thread of its own");
});

test.each([
  ["its dispatch's thread", given({ thread_id: "#2" }), pull()],
  ["its job's pull request", given({}, { pull_request: { thread_id: "#2" } }), pull()],
  ["Muster's pull request from a branch that it pushed", given({}, PUSHED), pull({ author: "bot" })],
])("a run may write to %s", (_name, holder, thread) => {
  expect(() => writes.requireOwnThread(holder, thread)).not.toThrow();
});

test("a run may not write to another author's pull request, or to Muster's from another branch", () => {
  expect(() => writes.requireOwnThread(given({}, PUSHED), pull())).toThrow(DENIED);
  expect(() => writes.requireOwnThread(given(), pull({ author: "bot" }))).toThrow(DENIED);
});

test("a status needs a recorded commit, unless the run was dispatched to the pull request", () => {
  expect(() => writes.requireOwnCommit(given({}, PUSHED), pull(), "abc")).not.toThrow();
  expect(() => writes.requireOwnCommit(given({ thread_id: "#2" }), pull(), "def")).not.toThrow();
  expect(() => writes.requireOwnCommit(given({}, PUSHED), pull(), "def")).toThrow(DENIED);
  expect(() => writes.requireOwnCommit(given({ thread_id: "#2" }), pull({ isPr: false }), "def")).toThrow(DENIED);
});

test("a reviewer opens no pull request", () => {
  expect(() => writes.requireImplementer(given({ role: "implementer" }))).not.toThrow();
  expect(() => writes.requireImplementer(given({ role: "reviewer" }))).toThrow(DENIED);
});

test("only a reviewer of another author's pull request approves", () => {
  const reviewer = given({ role: "reviewer" });
  expect(writes.verdictFor(reviewer, pull(), "approve")).toBe("approve");
  expect(writes.verdictFor(reviewer, pull({ author: "bot" }), "approve")).toBe("comment");
  expect(writes.verdictFor(given({ role: "implementer" }), pull(), "approve")).toBe("comment");
  expect(() => writes.verdictFor(reviewer, pull({ isPr: false }), "approve")).toThrow("not a pull request");
});
