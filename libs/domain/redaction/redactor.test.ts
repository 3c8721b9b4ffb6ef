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

test("finds the secret lines of a text in a diff, and all of it with other line ends", () => {
  const file = "NODE_ENV=production\nLOG_LEVEL=information\nDB_PASSWORD=hunter2\nREGION=europe-north";
  expect(redact(file.replace(/^/gm, "+"), file)).toBe(
    `+NODE_ENV=production\n+LOG_LEVEL=information\n+${MARKER}\n+REGION=europe-north`,
  );
  expect(redact(file.replaceAll("\n", "\r\n"), file)).toBe(MARKER);
  const others = ["NODE_ENV=production…", "…REGION=europe-north", file.slice(0, 41), "Set DB_PASSWORD=… first"];
  expect(redact(others, file)).toBe(others);
});

test.each([
  ["Go", String.raw`a\u0026b\u003cä/secret`],
  ["Python", String.raw`a&b<\u00e4/secret`],
  ["PHP", String.raw`a&b<\u00E4\/secret`],
])("finds a text in JSON that %s wrote", (_name, written) =>
  expect(redact({ record: `{"a":"${written}"}` }, "a&b<ä/secret")).toEqual({ record: `{"a":"${MARKER}"}` }),
);

test.each([
  ["accents as characters of their own", "pässword\nsecond line".normalize("NFD")],
  ["white space at the ends of its lines", "pässword \t\nsecond line"],
  ["a terminal's colours", "\x1b[31mpässword\x1b[0m\nsecond line"],
])("finds a text that is given with %s", (_name, given) => expect(redact("pässword\nsecond line", given)).toBe(MARKER));

test("finds a cut text in the middle of a stored response, and masks whole characters", () => {
  const start = SECRET.slice(0, 40);
  const { response } = redact({ response: Buffer.from(`${start}é and more`) }, `${start}è`);
  expect(response.toString()).toBe(`${"*".repeat(41)}é and more`);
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
