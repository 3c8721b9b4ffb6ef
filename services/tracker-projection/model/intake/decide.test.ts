import { test } from "vitest";
import { caller, created, given } from "../../../../test/tracker/given.js";
import { decideJoin } from "./decide.js";

const description =
  "## Outcome\n\nThe app is too bright. It never\nworks offline.\n\n- [x] Has a toggle\n- [ ] Follows the system";
const existing = created("t-1", { title: "Add dark mode", description });
const join =
  (text, checkbox = false) =>
  ({ issue, texts, context }) =>
    decideJoin(issue, [texts.description], [{ heading: "Outcome", text, checkbox }], context.account);

test.each(["add dark\nmode!", "has a toggle.", "Follows the system", "It never works offline. The app is too bright"])(
  "%j is in the issue already, and adds nothing",
  (text) => given(existing).when(join(text)).thenEvents(),
);

test.each(["It never works", "too bright", "Add dark mode. Soon, please.", "?!"])(
  "%j is new, and becomes a comment",
  (text) =>
    given(existing)
      .when(join(text))
      .thenEvents({ comment_added: { text: `## Outcome\n\n${text}` } }),
);

test("a criterion becomes a checkbox", () =>
  given(existing)
    .when(join("Is fast", true))
    .thenEvents({ comment_added: { text: "## Outcome\n\n- [ ] Is fast" } }));

test("a caller who adds nothing is still subscribed", () =>
  given(existing, caller("sam"))
    .when(join("Add dark mode"))
    .thenEvents({ issue_subscribed: { account: "sam" } }));
