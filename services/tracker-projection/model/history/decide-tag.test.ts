import { test } from "vitest";
import { given } from "../../../../test/tracker/given.js";
import { decideTag, readTagName } from "./decide-tag.js";

const tag = (name, position) => (state) => decideTag(readTagName(name), position, state.row("tags", name.trim()));

test("a new tag is created", () =>
  given()
    .when(tag(" v1 ", 3))
    .thenEvents({ tag_created: { tag: "v1", position: 3 } }));

test("the same tag again has no events", () => given(tag("v1", 3)).when(tag("v1", 3)).thenEvents());

test("a tag cannot move", () => given(tag("v1", 3)).when(tag("v1", 4)).thenRefused("already_exists", "position 3"));

test.each(["", "12", "2030-01-01", "2030-01-01T00:00:00Z"])("the name %j would be ambiguous as a ref", (name) =>
  given().when(tag(name, 1)).thenRefused("invalid_argument"),
);
