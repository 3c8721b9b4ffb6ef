import { expect, test } from "vitest";
import { titleOfNote } from "./note-title.js";

test.each([
  ["\n# Gift cards #\n\nText", "Gift cards"],
  ["Port it to C#\n====", "Port it to C#"],
  ['---\nauthor: ann\ntitle: "Gift cards"\n---\n# Why', "Gift cards"],
  ["---\nauthor: ann\n---\n<!-- a draft\nof mine -->\n## Gift cards", "Gift cards"],
  ["***", "Plan this note"],
])("the title of %j is %j", (note, title) => expect(titleOfNote(note)).toBe(title));
