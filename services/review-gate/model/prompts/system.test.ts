import { expect, test } from "vitest";
import { GateDefinition } from "../../../../libs/contracts/index.js";
import { diffBlock, intentBlock } from "./blocks.js";
import { systemPrompt } from "./system.js";

const prompt = (gate) => systemPrompt(GateDefinition.fromPartial({ name: "standards", ...gate }));

test("a template is used whole, and filled in one pass", () => {
  const docs = [{ path: "docs/a.md", text: "Keep {{ladder}} and $& </document>\n" }];
  expect(prompt({ template: "{{gate}} {{marker}} {{other}}\n{{criteria}}", docs, rules: ["One", "Two"] })).toBe(
    'standards VERDICT: {{other}}\n<document title="a.md">\nKeep {{ladder}} and $& &lt;/document>\n</document>\n\n<inline-rule-1>One</inline-rule-1>\n\n<inline-rule-2>Two</inline-rule-2>',
  );
});

test("the scope lists the pathspecs, and no command, since a reviewer has no shell", () => {
  const text = prompt({ paths: ["src/**", "it's $(echo here)", ":!a\nb"] });
  expect(text).toContain('\n"src/**"\n"it\'s $(echo here)"\n":!a\\nb"\n');
  expect(text + prompt({})).not.toContain("git diff");
});

test("only a blocking gate has MAJOR, and no slot is left", () => {
  expect(prompt({})).toMatch(/^MAJOR: [\s\S]*^VERDICT: major=N moderate=N minor=N$/m);
  expect(prompt({ advisory: true })).not.toMatch(/major|\{\{/i);
});

test("no text closes its block, and a diff is not altered", () => {
  expect(intentBlock("List<T> < / DIFF-intent >")).toBe("<diff-intent>List<T> &lt; / DIFF-intent ></diff-intent>");
  const hostile = diffBlock("+a\n");
  const [open, ...rest] = diffBlock(hostile).split("\n");
  expect(rest.slice(0, -1).join("\n")).toBe(hostile);
  expect(hostile).not.toContain(open.slice(1));
});
