import { test } from "vitest";
import { given, settings } from "../../../../test/tracker/given.js";

const custom = settings({ statuses: { qa: "In Progress" }, types: ["incident"], require_criteria: true });

test("a change adds to the current settings", () =>
  given(custom)
    .when(settings({ statuses: { done: "closed" }, types: [" idea ", "bug"], stale_after_days: 7 }))
    .thenEvents({
      tracker_settings_changed: {
        settings: {
          statuses: { qa: "in_progress", done: "closed" },
          types: ["incident", "idea"],
          require_criteria: true,
          stale_after_days: 7,
        },
      },
    }));

test("repeating what is set or built in has no events", () =>
  given(custom)
    .when(settings({ statuses: { qa: "in_progress", closed: "closed" }, types: ["incident", "task"] }))
    .thenEvents());

test.each([
  [{ stale_after_days: 0 }, "1 or more"],
  [{ statuses: { qa: "review" } }, "not a category"],
  [{ statuses: { blocked: "closed" } }, "built in"],
  [{ statuses: { tombstone: "closed" } }, "built in"],
  [{ statuses: { " ": "open" } }, "The status is blank"],
  [{ types: [""] }, "The type is blank"],
])("%j is refused", (change, message) => given().when(settings(change)).thenRefused("invalid_argument", message));

test("a repository can add 200 types", async () => {
  const full = settings({ types: Array.from({ length: 200 }, (_, index) => `type-${index}`) });
  await given().when(full).thenEvents("tracker_settings_changed");
  await given(full)
    .when(settings({ types: ["more"] }))
    .thenRefused("too_large");
});
