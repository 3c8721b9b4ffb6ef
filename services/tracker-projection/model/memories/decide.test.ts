import { test } from "vitest";
import { given, wait } from "../../../../test/tracker/given.js";
import { decideForget, decideRemember, readSlug, toMemory } from "./decide.js";

const remember =
  (text, verbatim = false) =>
  (state) =>
    decideRemember("setup", { text, verbatim }, state.row("memories", "setup"));
const forget = (state) => decideForget("setup", state.row("memories", "setup"));

test("a new text is recorded", () =>
  given(remember("Old"))
    .when(remember("New"))
    .thenEvents({ memory_recorded: { slug: "setup", text: "New" } }));

test("the same text is not recorded again, however its line breaks are written", () =>
  given(remember("One\nTwo")).when(remember("One\\nTwo")).thenEvents());

test.each([
  [true, "C:\\node"],
  [false, "C:\node"],
])("with verbatim %s, a backslash and an n read as %j", (verbatim, text) =>
  given(remember("C:\\node", !verbatim), remember("C:\\node", verbatim))
    .when((state) => toMemory(state.row("memories", "setup"), state.context.settings, state.now))
    .thenResult({ text }),
);

test("a forgotten memory can be recorded again", () =>
  given(remember("Text"), forget).when(remember("Text")).thenEvents("memory_recorded"));

test("a blank text or slug is refused", async () => {
  await given().when(remember(" ")).thenRefused("invalid_argument", "memory is blank");
  await given()
    .when(() => readSlug(" "))
    .thenRefused("invalid_argument", "slug is blank");
});

test("a memory is forgotten only once", async () => {
  await given(remember("Text")).when(forget).thenEvents("memory_forgotten");
  await given(remember("Text"), forget).when(forget).thenRefused("not_found");
});

test.each([
  [89, false],
  [90, true],
])("after %i days, stale is %s", (days, stale) =>
  given(remember("Text"), wait(days * 86_400_000))
    .when((state) => toMemory(state.row("memories", "setup"), state.context.settings, state.now))
    .thenResult({ age_days: days, stale }),
);
