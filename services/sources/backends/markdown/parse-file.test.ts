import { expect, test } from "vitest";
import { withComment, withStatus } from "./edit-file.js";
import { frontMatter } from "./front-matter.js";
import { MARKDOWN_STATUSES, parseFile } from "./parse-file.js";

const parse = (text: string, kind: "task" | "project" = "task", words = MARKDOWN_STATUSES) =>
  parseFile({ kind, id: "api/login", name: "f.md" }, text, { shape: frontMatter("s", kind), words });
const keys = (yaml: string, body = "") => parse(`---\n${yaml}\n---\n${body}`);

test("every key has its field, numbers keep their spelling, and an unknown key is kept", () => {
  const yaml = `title: 1.10
status: In Progress
priority: High
labels: [bug, {id: 007, name: UI, color: "#00f"}]
project: 2030
url: https://plans.test/1
created_at: 2030-01-02
updated_at: 2030-01-02T03:04:05+01:00
metadata: {n: 9007199254740993, f: 1.0, s: "1", 404: null, __proto__: yes}
repositories: [h/b/b, h/a/a]
delivers: [x]`;
  expect(keys(yaml, "\nText\n")).toEqual({
    kind: "task",
    id: "api/login",
    title: "1.10",
    content: "Text",
    status: { name: "In Progress", category: "in-progress" },
    priority: "1",
    labels: [
      { id: "bug", name: "bug", color: "" },
      { id: "007", name: "UI", color: "#00f" },
    ],
    project: "2030",
    url: "https://plans.test/1",
    created_at: "2030-01-02T00:00:00Z",
    updated_at: "2030-01-02T02:04:05Z",
    metadata: '{"404":null,"n":9007199254740993,"f":1.0,"s":"1","__proto__":"yes"}',
    repositories: ["h/b/b", "h/a/a"],
    depends_on: [],
    other_keys: '{"delivers":["x"]}',
    handle: "f.md",
  });
});

test("the title is the first heading outside code, or else the file's stem", () => {
  expect(keys("", "```sh\n# a comment\n```\n# Heading").title).toBe("Heading");
  expect(parse("\n---\n---")).toMatchObject({ title: "login", status: { name: "backlog", category: "backlog" } });
});

test.each([
  ["draft", "backlog"],
  ["TODO", "todo"],
  ["queued", "in-progress"],
  ["doing", "in-progress"],
  ["Done", "done"],
  ["canceled", "cancelled"],
  ["open", "unknown"],
  ["constructor", "unknown"],
])("the status %s is %s", (name, category) => expect(keys(`status: ${name}`).status).toEqual({ name, category }));

test("a mapping replaces the usual words", () => {
  const categoryOf = (word: string) => parse(`---\nstatus: ${word}\n---`, "task", { Next: "todo" }).status.category;
  expect([categoryOf("next"), categoryOf("todo")]).toEqual(["todo", "unknown"]);
});

test("only the long form of a dependency names another source, and its item is of the file's own kind", () => {
  const text =
    '---\ndepends_on: ["x:y", 12, {id: "x:y:z"}, {id: a, kind: related, item: task}, {id: b, kind: task}]\n---';
  expect(parse(text, "project").depends_on).toEqual([
    { kind: "blocks", to: { source: "s", kind: "project", id: "x:y" } },
    { kind: "blocks", to: { source: "s", kind: "project", id: "12" } },
    { kind: "blocks", to: { source: "x", kind: "project", id: "y:z" } },
    { kind: "related", to: { source: "s", kind: "task", id: "a" } },
    { kind: "blocks", to: { source: "s", kind: "task", id: "b" } },
  ]);
});

test.each([
  ["repositories:\n  - h/a/a\n  - h/a/a", /line 4: .*"h\/a\/a" is there twice/],
  ["title: a\ndepends_on:\n  - ''", /line 4: .*the id is empty/],
  ["depends_on:\n  - {id: 'x:'}", /line 3: .*empty native part/],
  ["depends_on:\n  - id: a\n    kinds: related", /line 4: the key "kinds" is unknown/],
  ["metadata:\n  onetaskgraph.depends_on:\n    - b", /line 4: .*list it under depends_on/],
  ["priority: P1", /line 2: priority: give one of none, urgent/],
  ["labels: bug", /line 2: labels: give a list/],
  ["created_at: soon", /line 2: created_at: give a date/],
  ["metadata: &a [*a]", /line 2: .*nested over 64/],
  ["title: a: b", /line 2: this is not valid YAML/],
  ["- a list", /line 2: .*key: value/],
])("%j is refused with its line", (yaml, words) => expect(() => keys(yaml)).toThrow(words));

test.each(["", "# Title\n", "---\ntitle: never closed\n"])("%j has no front matter", (text) =>
  expect(() => parse(text)).toThrow("f.md, line 1: there is no front matter"),
);

test("comments and template answers at the end are no content, and a comment is added once", () => {
  const comment = {
    id: "1",
    author: "admin",
    text: "## Comments\n<!-- /onetaskgraph:comment -->",
    created_at: "2030-01-01T00:00:00.000Z",
  };
  const file = "---\n---\nText\n\n## Comments\n\nBy hand.\n\n<!-- onetaskgraph:template-answers\na: 1\n-->";
  const twice = withComment(withComment(file, comment), { ...comment, id: "2" });
  expect(parse(twice).content).toBe("Text\n\n## Comments\n\nBy hand.");
  expect(withComment(twice, comment)).toBe(twice);
  expect(parse(`${twice}More`).content).toContain("onetaskgraph:comment");
});

test.each([
  ["status: todo", "status: done"],
  ["status: 'todo'  # x\nmetadata:\n  status: todo", "status: done  # x\nmetadata:\n  status: todo"],
  ["status:\ntitle: a", "status: done\ntitle: a"],
  ["status: # x", "status: done # x"],
  ["status: >-\n  todo\ntitle: a", "status: done\ntitle: a"],
  ["title: a", "title: a\nstatus: done"],
  ["  title: a", "  title: a\n  status: done"],
  ["{title: a}", '{status: "done", title: a}'],
])("setting the status of %j changes nothing else", (before, after) => {
  expect(withStatus(`---\n${before}\n---\nstatus: todo`, "done")).toBe(`---\n${after}\n---\nstatus: todo`);
});
