import fc from "fast-check";
import { expect, test } from "vitest";
import { elementsOf, membersOf, objectOf } from "./json-text.js";

test("any object or array comes apart into its values, however it is spaced", () => {
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue()), fc.constantFrom(0, 2), (object, indent) => {
      const json = JSON.stringify(object, null, indent);
      expect(JSON.parse(objectOf(membersOf(json)))).toEqual(JSON.parse(json));
      const array = JSON.stringify(Object.values(object), null, indent);
      expect(elementsOf(array).map((element) => JSON.parse(element))).toEqual(JSON.parse(array));
    }),
    { seed: 1 },
  );
});

test("values keep their spelling, and null has no elements", () => {
  expect([...membersOf('{"a": 1.50, "b":"\\u003c,:}"}').values()]).toEqual(["1.50", '"\\u003c,:}"']);
  expect(elementsOf("null")).toEqual([]);
});
