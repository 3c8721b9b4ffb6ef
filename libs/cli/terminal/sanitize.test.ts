import fc from "fast-check";
import { expect, test } from "vitest";
import { oneLine, safeJson, sanitize, sanitizeValue } from "./sanitize.js";

test("escapes, bells, returns and bidi overrides are spelled out", () => {
  expect(sanitize("a\x1b[2J\x07\rb\x9b\u202ec")).toBe("a\\u001b[2J\\u0007\\u000db\\u009b\\u202ec");
});

test("ordinary text of any script stays", () => {
  const text = "登录\tשלום 👩‍💻\nnaïve";
  expect(sanitize(text)).toBe(text);
  expect(oneLine("a\r\n\nb\tc")).toBe("a b c");
});

test("only long texts keep their lines", () => {
  expect(
    sanitizeValue({ issue: { title: "a\nb", notes: "a\nb", labels: ["a\nb"], version: 1 }, "\x1b": null }),
  ).toEqual({
    issue: { title: "a b", notes: "a\nb", labels: ["a b"], version: 1 },
    "\\u001b": null,
  });
});

test("any text comes out without control characters, and as JSON it means the same", () => {
  const unit = fc.oneof(fc.integer({ min: 0, max: 0xa0 }), fc.integer({ min: 0x2000, max: 0x2070 }));
  const texts = fc.array(unit).map((codes) => String.fromCharCode(...codes));
  const property = fc.property(texts, (text) => {
    expect(oneLine(text) + safeJson(text)).not.toMatch(/[\p{Control}\p{Bidi_Control}]/u);
    expect(JSON.parse(safeJson(text))).toBe(text);
  });
  fc.assert(property, { seed: 1 });
});
