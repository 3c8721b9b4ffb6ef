import { expect, test } from "vitest";
import { splitFooter } from "./footer.js";
import { readMetadata } from "./metadata.js";

const holder = { source: "here", nativeAdvice: ({ kind }) => (kind === "task" ? "link the two" : undefined) };
const read = (keys: object) => readMetadata(JSON.stringify(keys), holder);
const origins = (...list: unknown[]) => read({ "onetaskgraph.repositories": list }).repositories;
const ends = (...list: unknown[]) => read({ "onetaskgraph.depends_on": list }).depends_on;

test("metadata keeps its types, digits and reserved keys", () => {
  const json = '{"a":1.0,"b":"1","c":[null,true],"d":9007199254740993,"onepipeline.x":{},"onetaskgraph.new":" y "}';
  expect(readMetadata(json, holder)).toEqual({ metadata: json, repositories: [], depends_on: [] });
  expect(readMetadata("[1]", holder).metadata).toBe("[1]");
  expect(() => readMetadata("{", holder)).toThrow("is not valid JSON");
  expect(() => readMetadata("[".repeat(65) + "]".repeat(65), holder)).toThrow("nested over 64");
});

test("origins keep their order, may have more than three parts, and are not repeated", () => {
  expect(origins("h.test/z/z", "h.test:8080/group/sub/a")).toEqual(["h.test/z/z", "h.test:8080/group/sub/a"]);
  expect(() => origins("h/a/b", "h/c/d", "h/a/b")).toThrow('"h/a/b" is there twice');
  expect(() => read({ "onetaskgraph.repositories": "h/a/b" })).toThrow("give a list");
});

test.each([
  ["a/b", "fewer than three parts"],
  ["", "fewer than three parts"],
  ["h//b", "empty"],
  ["h/a/b/", "empty"],
  ["h/./b", '"."'],
  ["h/../b", '".."'],
  ["https://h/a/b", "a scheme"],
  ["h/a/b c", "white space"],
  ["h/a/b\n", "white space"],
  ["h/a/b.git", ".git"],
  [7, "host/owner/name"],
])("the origin %j is refused", (origin, words) => expect(() => origins(origin)).toThrow(words));

test("an endpoint is split at its first colon, and each entry blocks", () => {
  expect(
    ends({ id: "there:a:b", kind: "task" }, { id: "p", kind: "project" }, { id: "here:q", kind: "project" }),
  ).toEqual([
    { kind: "blocks", to: { source: "there", kind: "task", id: "a:b" } },
    { kind: "blocks", to: { source: "here", kind: "project", id: "p" } },
    { kind: "blocks", to: { source: "here", kind: "project", id: "q" } },
  ]);
});

test("a bare endpoint is a task of the same source, even with a colon", () => {
  const { depends_on } = readMetadata('{"onetaskgraph.depends_on":["there:a"]}', {
    source: "here",
    nativeAdvice: () => undefined,
  });
  expect(depends_on[0].to).toEqual({ source: "here", kind: "task", id: "there:a" });
});

test.each([
  ["", "the id is empty"],
  [{ id: "", kind: "task" }, "the id is empty"],
  [{ id: ":a", kind: "task" }, "an empty source"],
  [{ id: "there:", kind: "task" }, "an empty native part"],
  [{ id: "There/x:a", kind: "task" }, "an invalid source name"],
  [{ id: "there:a" }, "exactly {id, kind}"],
  [{ id: "there:a", kind: "epic" }, "exactly {id, kind}"],
  [{ id: "there:a", kind: "task", note: "" }, "exactly {id, kind}"],
  [7, "exactly {id, kind}"],
  ["a", "remove the entry, and link the two"],
  [{ id: "a", kind: "task" }, "remove the entry, and link the two"],
  [{ id: "here:a", kind: "task" }, "remove the entry, and link the two"],
])("the endpoint %j is refused", (end, words) => expect(() => ends(end)).toThrow(words));

test.each([
  '<!-- onetaskgraph.metadata\n{"a":1}\n-->',
  '<!-- onetaskgraph.metadata\r\n{"a":1}\r\n\\-->\r\n',
  '<!-- onetaskgraph.metadata `{"a":1}` -->',
  '+++ onetaskgraph metadata\n\n`{"a":1}`\n\n+++',
  '+++ onetaskgraph metadata\n\n`onetaskgraph.fields`\n\n+++ Fields\n\nx\n\n+++\n\n`{"a":1}`\n\n+++',
])("%j is metadata at the end of a text, and content before it", (footer) => {
  expect(splitFooter(`Text\n\n${footer}`)).toEqual({ content: "Text", json: '{"a":1}' });
  expect(splitFooter(footer)).toEqual({ content: "", json: '{"a":1}' });
  expect(splitFooter(`${footer}\nText`)).toEqual({ content: `${footer}\nText`, json: "" });
});
