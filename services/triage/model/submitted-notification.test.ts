import { expect, test } from "vitest";
import { Notification } from "../../../libs/contracts/index.js";
import { readSubmitted } from "./submitted-notification.js";

const mapping = (target) => ({ repositories: new Map([["acme/shop", target]]) });
const when = (fields, forges = { hub: mapping("ACME/shop"), lab: mapping("acme/other") }) =>
  readSubmitted(
    Notification.create({ id: "n-1", reason: "mention", ...fields }),
    { full_name: "acme/store", former_names: ["Acme/Shop"] },
    forges,
    0,
  );

test("the repository, the time and the only mapped forge are filled in", () => {
  expect(when({})).toMatchObject({ repository: "acme/shop", forge: "hub", timestamp: "1970-01-01T00:00:00.000Z" });
  expect(when({}, { hub: mapping("acme/shop"), lab: mapping("acme/shop") }).forge).toBe("");
});

test.each([
  [{ id: " " }, "notification.id is blank"],
  [{ id: "lab:1" }, "reserved for that forge"],
  [{ reason: "" }, "notification.reason is blank"],
  [{ number: -1 }, "is below 0"],
  [{ url: "javascript:void(0)" }, "is not a URL"],
  [{ timestamp: "yesterday" }, "RFC 3339"],
  [{ forge: "lab" }, "is not mapped to acme/store"],
])("%j is refused", (fields, message) => expect(() => when(fields)).toThrow(message));
