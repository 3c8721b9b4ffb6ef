import { expect, test } from "vitest";
import { pushError } from "./landing-error.js";

test.each([
  [
    "remote: Try again: connection timed out\n ! [remote rejected] a -> main (pre-receive hook declined)",
    { isCertain: true },
  ],
  ["remote: Permission to a/b.git denied to c.\nfatal: The requested URL returned error: 403", { isCertain: true }],
  [
    "remote: error: cannot lock ref 'refs/heads/main'\n ! [remote rejected] a -> main (failed to update ref)",
    { isCertain: false },
  ],
  ["fatal: something new", { isCertain: false }],
  ["fatal: unable to access 'https://example.com/': The requested URL returned error: 503", { reason: "unavailable" }],
  ["ssh: Could not resolve hostname example.com", { reason: "unavailable" }],
])("%j", (stderr, expected) => {
  expect(pushError("the push", stderr)).toMatchObject(expected);
});

test("the message has the remote's words, without git's own", () => {
  const stderr =
    "remote: Commits must be signed   \nTo ../origin\nerror: failed to push some refs to '../origin'\nhint: Pull\n";
  expect(pushError("the push", stderr).message).toBe("The remote refused the push: Commits must be signed");
});
