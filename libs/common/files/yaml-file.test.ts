import { expect, test } from "vitest";
import { z } from "zod";
import { parseYamlFile } from "./yaml-file.js";

const schema = z.strictObject({ name: z.string(), inner: z.strictObject({ size: z.number() }).optional() });
const read = (bytes: Uint8Array) => parseYamlFile("file.yaml", bytes, schema);
const CLEAN = "name: é\ninner:\n  size: 1\n";

test.each([
  ["a BOM", Buffer.from(`\uFEFF${CLEAN}`)],
  ["CRLF", Buffer.from(CLEAN.replaceAll("\n", "\r\n"))],
  ["CR alone", Buffer.from(CLEAN.replaceAll("\n", "\r"))],
  ["UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le")],
])("a file with %s reads as a clean one", (_form, bytes) => {
  expect(read(bytes)).toEqual({ name: "é", inner: { size: 1 } });
});

test.each([
  ["name: a\ninner:\n  sise: 1\n", /^file.yaml, line 3: the key "sise" is unknown/],
  ["name: a\ninner:\n  size: big\n", /^file.yaml, line 3: inner.size: /],
  ["name: a\nname: b\n", /^file.yaml, line 2: this is not valid YAML/],
  ["name: caf\xe9\n", /^file.yaml: it is neither UTF-8 nor UTF-16/],
])("an error is refused with its place (%#)", (text, message) => {
  expect(() => read(Buffer.from(text, "latin1"))).toThrow(message);
});
