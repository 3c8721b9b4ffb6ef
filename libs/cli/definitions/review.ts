import { type Command, defineCommand, inArea, type OptionDefinitions } from "../framework/command.js";

const SELECTION = {
  range: {
    type: "text",
    value: "A..B",
    summary: "review B's changes since it branched from A, instead of the staged change",
  },
  amend: { type: "flag", summary: "the staged change together with the last commit, for git commit --amend" },
} as const satisfies OptionDefinitions;

const reason = { type: "text", short: "r", summary: "why, for the record", required: true } as const;

export const REVIEW_COMMANDS: readonly Command[] = inArea("Review", [
  defineCommand({
    usage: "review",
    summary: "Review the staged change",
    options: {
      intent: { type: "text", summary: "one line that says what the change does, and not why" },
      fixed: { type: "flag", summary: "the MODERATE findings are fixed: pass without another review" },
      ...SELECTION,
      gate: { type: "list", value: "GATE", summary: "only this gate (repeatable)" },
      change: {
        type: "text",
        value: "NAME",
        summary: "the issue or pull request that the rounds belong to",
      },
      issue: {
        type: "text",
        value: "ID",
        summary: "the issue that a gate with acceptance reviews against, and the default for --change",
      },
      author: { type: "text", value: "ACCOUNT", summary: "whose change it is, for an independent verdict" },
      restate: { type: "flag", summary: "replace the intent that the change already has" },
      captureMinors: { type: "flag", summary: "capture each MINOR finding as an issue" },
    },
    details: `It exits with 0 once every blocking gate has passed.

Example:
  git add -A && muster review --intent "Add a coupon field to the cart"`,
    load: async () => (await import("../handlers/review/review.js")).review,
  }),
  defineCommand({
    usage: "gate list",
    summary: "Show the gates that the next commit must pass",
    load: async () => (await import("../handlers/review/gates.js")).listGates,
  }),
  defineCommand({
    usage: "gate prompt <GATE>",
    summary: "Print a gate's system prompt",
    load: async () => (await import("../handlers/review/gates.js")).printPrompt,
  }),
  defineCommand({
    usage: "gate install",
    summary: "Have git write trailers, refuse a commit without a verdict, and warn before a push",
    load: async () => (await import("../handlers/review/hook.js")).installHook,
  }),
  defineCommand({
    usage: "gate key",
    summary: "Print the public key that checks this repository's trailers",
    options: { next: { type: "flag", summary: "the key that gate rotate has made, which does not sign yet" } },
    load: async () => (await import("../handlers/review/gates.js")).printKey,
  }),
  defineCommand({
    usage: "gate rotate [KEY]",
    summary: "Create the server's next signing key, or start using it (administrators only)",
    details:
      "Without KEY it prints the next key. Once every repository lists its own line for that in muster.yaml, run it " +
      "again with KEY.",
    load: async () => (await import("../handlers/review/gates.js")).rotateKey,
  }),
  defineCommand({
    usage: "gate verify [RANGE]",
    summary: "Check the trailers of commits, with no server",
    options: { key: { type: "list", value: "KEY", summary: "also trust this public key (repeatable)" } },
    details:
      "RANGE is A..B, or one commit. It is HEAD if left out.\n\nExample:\n  muster gate verify origin/main..HEAD",
    load: async () => (await import("../handlers/review/verify.js")).verify,
  }),
  defineCommand({
    usage: "gate waive <GATE> <FINDING...>",
    summary: "Waive findings (maintainers only)",
    options: {
      reason,
      digest: { type: "text", value: "DIGEST", summary: "the verdict, if it is not on the change in this checkout" },
      ...SELECTION,
    },
    details: 'Example:\n  muster gate waive standards 1 --reason "The lock is held by the caller"',
    load: async () => (await import("../handlers/review/override.js")).waive,
  }),
  defineCommand({
    usage: "gate retry",
    summary: "Reset a stuck change's round limit (maintainers only)",
    options: {
      reason,
      digest: { type: "text", value: "DIGEST", summary: "the change's last verdict", required: true },
    },
    load: async () => (await import("../handlers/review/override.js")).retry,
  }),
  defineCommand({
    usage: "gate hook <FILE>",
    summary: "Run the commit-msg hook",
    load: async () => (await import("../handlers/review/hook.js")).runHook,
  }),
  defineCommand({
    usage: "gate pre-push <REMOTE>",
    summary: "Run the pre-push hook",
    load: async () => (await import("../handlers/review/pre-push.js")).warnBeforePush,
  }),
]);
