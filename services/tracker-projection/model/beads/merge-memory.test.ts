import { expect, test } from "vitest";
import { given, stateAfter } from "../../../../test/tracker/given.js";
import { mergeMemory } from "./merge-memory.js";

const merge =
  (value, overwrite = false) =>
  (state) =>
    mergeMemory(
      JSON.stringify({ _type: "memory", key: "setup", value }),
      "setup",
      value,
      state.row("memories", "setup"),
      overwrite,
    );
const merged = (value) => (state) => merge(value)(state).event;
const remembered = (text) => ({ $case: "memory_recorded", value: { slug: "setup", text } });
const forgotten = { $case: "memory_forgotten", value: { slug: "setup" } };

test("a new or changed text is taken", async () => {
  await given()
    .when(merge("A"))
    .thenResult({ outcome: "created", event: { value: { text: "A" } } });
  await given(merged("A"))
    .when(merge("B"))
    .thenResult({ outcome: "updated", event: { value: { text: "B" } } });
});

test.each([
  ["edited", remembered("Ours")],
  ["forgotten", forgotten],
])("the old line does not restore a memory that was %s", async (_name, change) => {
  expect(merge("A")(await stateAfter(merged("A"), change))).toEqual({ outcome: "unchanged", conflicts: [] });
});

test("a conflict keeps Muster's text, and is reported until it is overwritten", async () => {
  const edited = [merged("A"), remembered("Ours")];
  const conflict = { outcome: "uncounted", conflicts: [{ reason: "both_changed" }] };
  await given(edited)
    .when(merge("B"))
    .thenResult({ ...conflict, event: { value: { text: undefined, contested: true } } });
  await given(edited, merged("B")).when(merge("B")).thenResult(conflict);
  await given(edited, merged("B"))
    .when(merge("B", true))
    .thenResult({ outcome: "updated", event: { value: { text: "B", contested: false } } });
});

test("an edit that was undone still conflicts", () =>
  given(merged("A"), remembered("Ours"), remembered("A")).when(merge("B")).thenResult({ outcome: "uncounted" }));
