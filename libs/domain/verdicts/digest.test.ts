import { expect, test } from "vitest";
import { GateDefinition } from "../../contracts/index.js";
import { bind } from "./digest.js";

const gate = GateDefinition.fromPartial({ name: "a", docs: [{ path: "d", text: "t" }] });
const file = (path) => ({ path, old_mode: "100644", new_mode: "100644", old_blob: "1", new_blob: "2" });

test("a digest stays what trailers in users' histories were signed over, in any order of files", () => {
  expect(bind(gate, [file("b"), file("a")]).digest).toMatchInlineSnapshot(
    `"ef40849e97752787c2ec3e64a3219397a2390f53fb47fdbffb7866eb233db74d"`,
  );
  expect(bind(gate, [file("a"), file("b")])).toEqual(bind(gate, [file("b"), file("a")]));
});

test("every field of a gate and of a file counts", () => {
  const other = (value) => (Array.isArray(value) ? [{ path: "d", text: "x" }] : `${value}x`);
  const variants = (whole) => Object.entries(whole).map(([key, value]) => ({ ...whole, [key]: other(value) }));
  const digests = [
    bind(gate, [file("a")]),
    ...variants(gate).map((changed) => bind(changed, [file("a")])),
    ...variants(file("a")).map((changed) => bind(gate, [changed])),
  ].map(({ digest }) => digest);
  expect(new Set(digests).size).toBe(digests.length);
});
