import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { withoutQuickActions } from "./quick-actions.js";

const markdown = new MarkdownIt();

test.each([
  "Fine.\n/merge\n/usr/bin is untouched",
  "  /close",
  "```sh\n/deploy now\n  indented\n```\n/merge",
  "~~~\n/etc\n~~~",
  "````\n```\n/merge\n```\n````",
  "Never closed:\n```\n/merge",
  "Indented:\n\n    /deploy",
])("%j looks the same, and has no command", (text) => {
  const safe = withoutQuickActions(text);
  expect(markdown.render(safe)).toBe(markdown.render(text));
  expect(safe.trim()).not.toMatch(/^\/\w+(\s|$)/m);
});

test("no mix of fences, spaces and carriage returns leaves a command", () => {
  const piece = fc.constantFrom("/", "merge", "/merge", "\r", "\n", "\n", " ", "`", "```", "~~~", ">>>", "<b>");
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 14 }), (pieces) => {
      const asGitlabReadsIt = withoutQuickActions(pieces.join("")).replaceAll("\r", "").trim();
      expect(asGitlabReadsIt).not.toMatch(/^\/merge( |$)/m);
    }),
    { seed: 1, numRuns: 3000, examples: [[["/", "\r", "merge"]]] },
  );
});
