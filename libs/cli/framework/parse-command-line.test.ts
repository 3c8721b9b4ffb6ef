import { expect, test } from "vitest";
import { COMMANDS } from "../definitions/index.js";
import { parseCommandLine } from "./parse-command-line.js";
import { UsageError } from "./usage-error.js";

const parse = (...argv) => parseCommandLine(argv, COMMANDS);

test.each([["--json --repo a/b dep add x y"], ["dep --json add --repo=a/b x y"], ["dep add x y --repo a/b --json"]])(
  "global options hold anywhere: %s",
  (line) => {
    expect(parse(...line.split(" "))).toMatchObject({ kind: "run", json: true, repoFlag: "a/b", args: ["x", "y"] });
  },
);

test("options that were not given have their empty values", () => {
  expect(parse("capture", "x").options).toEqual({
    currentBehavior: undefined,
    criterion: [],
    preview: false,
    separate: false,
  });
  expect(parse("claim").args).toEqual([]);
});

test.each(["--if-version", "--version", "--expect-version"])("update takes %s", (flag) => {
  expect(parse("update", "t-1", flag, "3").options.ifVersion).toBe(3);
});

test("a list gathers every spelling of its flag", () => {
  expect(parse("create", "x", "-l", "a", "--labels", "b", "--label=c").options.label).toEqual(["a", "b", "c"]);
});

test.each(["-5 is refused", "--force is ignored", "- one\n- two", "---", "-"])("%j is text", (text) => {
  expect(parse("capture", text, "--criterion", text, "--current-behavior", text)).toMatchObject({
    args: [text],
    options: { criterion: [text], currentBehavior: text },
  });
});

test("--json is text after -- and as an option's value", () => {
  expect(parse("comment", "t-1", "--", "--json")).toMatchObject({ json: false, args: ["t-1", "--json"] });
  expect(parse("close", "t-1", "--reason", "--json")).toMatchObject({ json: false, options: { reason: "--json" } });
});

test.each([
  ["redy", "Did you mean ready?"],
  ["list --lable x", "Did you mean --label?"],
  ["show", "Missing required argument 'ID'. See `muster show --help`."],
  ["create two words", "in quotes"],
  ["dep", "one of the commands add, rm. See `muster dep --help`."],
  ["list --limit many", "Give a whole number."],
  ["list --limit 99999999999", "Give a smaller number."],
  ["list --type a --type b", "only once"],
  ["graph --format png", "text, mermaid, dot"],
  ["member add x", "--role"],
  ["help nonsense", "muster --help"],
])("%s is wrong usage", (line, words) => {
  expect(() => parse(...line.split(" "))).toThrow(UsageError);
  expect(() => parse(...line.split(" "))).toThrow(words);
});

test("help lists every command under its area, and a command's own options", () => {
  expect(parse()).toEqual(parse("--help"));
  for (const { summary } of COMMANDS) expect(parse().text).toContain(summary);
  expect(parse().text).toMatch(/^Work\n {2}ready /m);
  expect(parse("help", "claim").text).toBe(parse("claim", "--help").text);
  expect(parse("dep", "add", "-h").text).toMatch(/--any-children[\s\S]*--json/);
});
