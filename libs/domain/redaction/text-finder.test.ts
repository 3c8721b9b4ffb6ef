import { expect, test } from "vitest";
import { TextFinder } from "./text-finder.js";

test("a vendor's prefix alone is not taken for a cut secret", () => {
  const finder = new TextFinder("sk-ant-api03-madeupmadeupmadeup1234567890");
  expect(finder.find("Keys look like sk-ant-api03-…")).toEqual([]);
  expect(finder.find("sk-ant-api03-made…")).toEqual([[0, 17]]);
});

test.each([
  ["https://hooks.example.com/services/", "T0/madeupmadeup"],
  ["DATABASE_URL=postgres://administrator:", "madeupmadeup@db/shop"],
  ["export A_LONG_NAME_FOR_THE_PAYMENT_KEY=", "madeupmadeup"],
])("%s is not taken for a cut secret", (start, rest) => {
  const finder = new TextFinder(start + rest);
  expect([finder.find(`Use ${start}…`), finder.find(`Use ${start}`)]).toEqual([[], []]);
  expect(finder.find(`${start}${rest.slice(0, 8)}…`)).toEqual([[0, start.length + 8]]);
});

test("the first and last lines of a key are not taken for the key", () => {
  const key = (body: string) => `-----BEGIN PRIVATE KEY-----\n${body}\n-----END PRIVATE KEY-----`;
  const finder = new TextFinder(key("madeupmadeupmadeup"));
  expect(finder.find(`${key("anotheranotheranother")}\n`)).toEqual([]);
  expect(finder.find("+madeupmadeupmadeup\n")).toEqual([[1, 19]]);
});
