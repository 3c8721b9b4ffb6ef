import { expect, test } from "vitest";
import { matchKey, storedMatchKey } from "./match-key.js";

test.each([
  ["Add dark mode", "add  dark mode."],
  ["Ошибка входа", "ошибка входа!"],
  ["Straße fehlt", "STRASSE FEHLT"],
  ["Ｆｕｌｌ width", "full\u00a0width"],
  ["Fix `parse()` — it can't read", 'Fix "parse", it can’t read'],
  ["Dark-mode toggle", "dark mode toggle"],
  ["Soft\u00adware", "software"],
])("%s and %s are the same", (a, b) => {
  expect(matchKey(a)).toBe(matchKey(b));
});

test.each([
  ["Search is slow", "Search is slow on mobile"],
  ["Support C++", "Support C#"],
  ["Support C#", "Support C"],
  ["登录失败", "导出失败"],
  ["Fail when x > 0", "Fail when x < 0"],
  ["Fail when x != 0", "Fail when x = 0"],
  ["Accept -5", "Accept 5"],
  ["Return (-1)", "Return (1)"],
  ["Wrong for x=-1", "Wrong for x= 1"],
  ["Wait 1.5 seconds", "Wait 1-5 seconds"],
  ["Cap at 5%", "Cap at 5"],
  ["Show 👍", "Show 👎"],
  ["काम", "कम"],
])("%s and %s are different", (a, b) => {
  expect(matchKey(a)).not.toBe(matchKey(b));
});

test("an empty key matches nothing, and no key matches in another repository", () => {
  expect(storedMatchKey("one", "?!…")).toBeNull();
  expect(storedMatchKey("one", "Same")).not.toBe(storedMatchKey("two", "Same"));
});
