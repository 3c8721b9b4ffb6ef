import { expect, test } from "vitest";
import { styleFor } from "./style.js";
import { table } from "./table.js";
import { displayWidth, truncateToWidth, wrapToWidth } from "./width.js";

const pipe = styleFor({}, {});
const terminal = (columns, env = {}) => styleFor({ isTTY: true, columns }, env);

test.each([
  ["abc", 3],
  ["登录", 4],
  ["e\u0301", 1],
  ["👩‍💻", 2],
  ["🇳🇴", 2],
  ["❤️", 2],
  ["├─ é", 4],
  ["a\u200bb", 2],
  [terminal(80).red("한a"), 3],
])("%j takes %i cells", (text, cells) => expect(displayWidth(text)).toBe(cells));

test("a cut splits no character, and leaves no colour on", () => {
  expect(truncateToWidth("登录失败", 6)).toBe("登录…");
  expect(truncateToWidth("登录失败", 8)).toBe("登录失败");
  expect(truncateToWidth(`ab${terminal(80).red("cdef")}gh`, 4)).toBe("ab\x1b[31mc…\x1b[39m");
});

test("a long line breaks between words, and keeps its indent", () => {
  expect(wrapToWidth("  登录 one two https://example.com/long end", 10)).toEqual([
    "  登录 one",
    "two",
    "https://example.com/long",
    "end",
  ]);
  expect(wrapToWidth("", 10)).toEqual([""]);
});

test("columns line up, and an empty one is left out", () => {
  const rows = [
    ["登录", "", "x"],
    ["abc", "", "y"],
  ];
  expect(table(rows, pipe, { headings: ["A", "B", "C"] })).toEqual(["A     C", "登录  x", "abc   y"]);
});

test("the last column is cut on a terminal only", () => {
  const rows = [["id", "x".repeat(100)]];
  expect(table(rows, terminal(40))).toEqual([`id  ${"x".repeat(35)}…`]);
  expect(table(rows, terminal(40), { whole: true })).toEqual(table(rows, pipe));
  expect(table(rows, pipe)[0]).toHaveLength(104);
});

test("colour needs a terminal that allows it", () => {
  const styles = [terminal(80), pipe, terminal(80, { NO_COLOR: "1" }), terminal(80, { TERM: "dumb" })];
  expect(styles.map(({ red }) => red("x"))).toEqual(["\x1b[31mx\x1b[39m", "x", "x", "x"]);
});
