import { expect, test } from "vitest";
import { GetIssueResponse, ListEventsResponse, UpdateIssueRequest } from "../../../libs/contracts/index.js";
import { parseJson, stringifyJson } from "../../../libs/contracts/json-text.js";
import { registry } from "../../../libs/contracts/methods.js";
import { bytesToJson, jsonToBytes } from "./message-json.js";

const message = (name) => registry.getMessage(`muster.v1.${name}`);
const roundTrip = (name, json) => bytesToJson(message(name), jsonToBytes(message(name), json));
const update = (json) => UpdateIssueRequest.decode(jsonToBytes(message("UpdateIssueRequest"), json));
const answer = (name, codec, partial) => bytesToJson(message(name), codec.encode(codec.fromPartial(partial)).finish());

test("zeros, empty lists and false are written out, and an absent message is null", () => {
  expect(answer("GetIssueResponse", GetIssueResponse, { issue: {} })).toMatchObject({
    issue: { title: "", labels: [], version: 0, ready: false, metadata: null },
    depends_on: [],
    claim: null,
  });
});

test("an event shows its one body, and only the fields that changed", () => {
  const body = { $case: "issue_updated", value: { fields: { metadata: '{"a":1}' } } };
  const [event] = answer("ListEventsResponse", ListEventsResponse, { events: [{ time: new Date(0), body }] }).events;
  expect(event.time).toBe("1970-01-01T00:00:00Z");
  expect(event.issue_updated.fields).toEqual({ metadata: { a: 1 } });
  expect(event).not.toHaveProperty("issue_created");
});

test.each(['{"a":[1,null]}', '"text"', '""', "0", "false", "[]", '{"id":12345678901234567890}'])(
  "the metadata %s is text in protobuf and itself in JSON",
  (text) => {
    const metadata = parseJson(text);
    expect(update({ fields: { metadata } }).fields.metadata).toBe(text);
    expect(stringifyJson(roundTrip("IssueFields", { metadata }).metadata)).toBe(text);
  },
);

test("null clears metadata, and leaves any other field alone", () => {
  expect(update({ fields: { metadata: null, title: null } }).fields).toMatchObject({ metadata: "", title: undefined });
});

test("numbers, a single criterion and camelCase are taken", () => {
  expect(update({ fields: { priority: 0, estimatedMinutes: 30 }, version: "3" })).toMatchObject({
    fields: { priority: "0", estimated_minutes: "30" },
    version: 3,
  });
  expect(roundTrip("ClaimWorkRequest", { ttl: 90, wait: 0.5 })).toMatchObject({ ttl: "90", wait: "0.5" });
  expect(roundTrip("CaptureIssueRequest", { acceptance_criteria: "a\nb" }).acceptance_criteria).toEqual(["a\nb"]);
});

test("bytes are base64", () => {
  expect(roundTrip("StageImportRequest", { data: "AP8=" }).data).toBe("AP8=");
  expect(() => roundTrip("StageImportRequest", { data: '{"id":1}' })).toThrow("data is not base64");
});

test.each([
  [[], "The request is a list: make it an object."],
  [{ id: 7 }, "id is a number: make it a string."],
  [{ force: "yes" }, "force is a string: make it true or false."],
  [{ add_labels: "bug" }, "add_labels is a string: make it a list."],
  [{ add_labels: ["a", null] }, "add_labels[1] is null: make it a string."],
  [{ fields: { title: {} } }, "fields.title is an object: make it a string."],
  [{ fields: { title: "\ud800" } }, "fields.title holds half of a surrogate pair"],
  [{ fields: { titel: "x" } }, 'There is no field "fields.titel": use one of title, description,'],
  [{ version: 1.5 }, "version is not a whole number"],
  [{ version: 2 ** 31 }, "version is not a whole number"],
  [{ request_id: "a", requestId: "b" }, "request_id is given twice"],
  [JSON.parse('{"__proto__":{}}'), 'There is no field "__proto__"'],
  [{ fields: { metadata: JSON.parse("[".repeat(65) + "]".repeat(65)) } }, "more than 64 levels"],
])("%j is refused", (json, words) => {
  expect(() => update(json)).toThrow(words);
});
