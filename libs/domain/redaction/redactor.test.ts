import { expect, test } from "vitest";
import { clipEnd, clipMiddle, clipStart } from "../../common/text/clip.js";
import { Redactor, readRedactedText } from "./redactor.js";

const SECRET = 'pä"ss/Word-0123456789-abcdefghijklmnopqrstuvwxyz';
const MARKER = "[redacted 1]";
const redact = <Value>(value: Value, text = SECRET) => new Redactor(text, "1").redact(value);

test.each([
  ["twice", `a ${SECRET}${SECRET} b`, `a ${MARKER}${MARKER} b`],
  ["in another case, after a letter whose lower case is longer", `İ ${SECRET.toUpperCase()}!`, `İ ${MARKER}!`],
  ["as JSON", JSON.stringify([SECRET]), `["${MARKER}"]`],
  ["as JSON in JSON", JSON.stringify(JSON.stringify(SECRET)), JSON.stringify(`"${MARKER}"`)],
  ["cut at its end", `Use ${clipEnd(SECRET, 20)} now`, `Use ${MARKER}… now`],
  ["cut at its start", `${clipStart(SECRET, 20)} failed`, `…${MARKER} failed`],
  ["cut in its middle", clipMiddle(SECRET, 30), `${MARKER} … ${MARKER}`],
  ["cut without a mark", `Use ${SECRET.slice(0, 35)}`, `Use ${MARKER}`],
])("finds a text %s, in text and in bytes", (_name, value, expected) => {
  expect(redact(value)).toBe(expected);
  const bytes = redact(Buffer.from(value));
  expect(bytes).toHaveLength(Buffer.byteLength(value));
  expect(bytes.toString().replace(/\*+/g, "*")).toBe(expected.replace(/(\[redacted 1\])+/g, "*"));
});

test("finds the long lines of a text in a diff, and all of it with other line ends", () => {
  const key = "first line of the key\nshort\nlast line of the key";
  expect(redact(key.replace(/^/gm, "+"), key)).toBe(`+${MARKER}\n+short\n+${MARKER}`);
  expect(redact(key.replaceAll("\n", "\r\n"), key)).toBe(MARKER);
});

test("leaves alone what only starts like the text", () => {
  const value = {
    text: `${SECRET.slice(0, 40)} and ${SECRET.slice(0, 20)}`,
    list: [Number.NaN, null],
    time: new Date(),
  };
  expect(redact(value)).toBe(value);
});

test("copies only what holds the text, and names the fields that it may not change", () => {
  const redactor = new Redactor("description", "1");
  const kept = { issue_id: "description-1", record: '{"description":""}' };
  const given = { body: { labels: ["a", "description"], ...kept } };
  expect(redactor.redact(given)).toEqual({ body: { labels: ["a", MARKER], ...kept } });
  expect([given.body.labels[1], ...redactor.blockedFields]).toEqual(["description", "issue_id", "record"]);
  expect(redact({ metadata: '{"a":"bcdefgh"}' }, '"a":"bcdefgh')).toEqual({ metadata: '{"a":"bcdefgh"}' });
});

test("refuses a text that would match too much", () => {
  for (const text of ["", " hunter2 ", "************", "Redacted"])
    expect(() => readRedactedText(text)).toThrow("too short");
  expect(() => readRedactedText("a".repeat(20_000))).toThrow("in parts");
  expect(readRedactedText("\uFEFFhunter22\r\n")).toBe("hunter22");
});
