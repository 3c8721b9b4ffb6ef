import { expect, test } from "vitest";
import { Thread, TriageSettings } from "../../../libs/contracts/index.js";
import { decideThread } from "./decide-thread.js";
import { newThread } from "./evolve.js";

const PULL = { id: "hub:acme/shop#1", forge: "hub", repository: "acme/shop", number: 1, is_pr: true };
const STORED = Thread.create({ ...PULL, title: "Fix the cart", conversation_id: "c-1" });

const given = (thread, state = {}, settings = {}) => ({
  when: (update) =>
    decideThread({ ...PULL, ...update }, thread && { ...newThread("key", thread), ...state }, {
      repositoryId: "r",
      settings: TriageSettings.create(settings),
    }),
});
const types = (events) => events.map(({ $case }) => $case);

test("a new thread gets a conversation", () => {
  const thread = { ...STORED, conversation_id: expect.stringMatching(/^c-[0-9a-f]{16}$/) };
  expect(given(undefined).when({ title: "Fix the cart" })).toEqual([{ $case: "thread_observed", value: { thread } }]);
});

test("absent and empty fields keep their stored values", () => {
  expect(given(STORED).when({ title: "", closed: undefined })).toEqual([]);
  expect(given(STORED).when({ url: "https://hub.test/1" })[0].value.thread).toEqual({
    ...STORED,
    url: "https://hub.test/1",
  });
});

test("a merge is recorded with its commit, and cancels the waiting dispatch", () => {
  const [pull, thread] = [
    { merged: true, merge_commit: "abc", head_branch: "fix" },
    { ...STORED, closed: true },
  ];
  expect(given(STORED, { waiting_id: "d-1" }).when({ closed: true, pull })).toEqual([
    { $case: "thread_observed", value: { thread } },
    { $case: "pull_request_closed", value: { thread, ...pull } },
    { $case: "dispatch_cancelled", value: { dispatch_id: "d-1", reason: "The thread was closed." } },
  ]);
});

test("closing an issue with the guard off only records the thread", () => {
  const issue = given({ ...STORED, is_pr: false }, { waiting_id: "d-1" }, { disabled_guards: ["closed_thread"] });
  expect(types(issue.when({ is_pr: false, closed: true }))).toEqual(["thread_observed"]);
});

test("editing a closed pull request does not close it again", () => {
  expect(types(given({ ...STORED, closed: true }).when({ title: "New" }))).toEqual(["thread_observed"]);
});
