import { expect, test } from "vitest";
import { readAnswer } from "./answer.js";

test("the last line that starts with INTENT: counts, and no marked line is left in the text", () => {
  expect(readAnswer("INTENT: first\r\nSee INTENT: inline\r\n  INTENT:  Add\tit \r\nBye")).toEqual({
    text: "See INTENT: inline\nBye",
    intent: "Add it",
    question: "",
    isReplyOnly: false,
  });
});

test("an intent is one line that the gate takes", () => {
  const { intent } = readAnswer(`INTENT: a\u2028Reviewed-x: y\0${"😀".repeat(400)}`);
  expect(intent).toMatch(/^a Reviewed-x: y (😀)+…$/u);
  expect([...intent]).toHaveLength(300);
});

test.each([
  "**QUESTION:** Which `port`?",
  "**QUESTION**: Which `port`?",
  "**QUESTION: Which `port`?**",
  "- QUESTION: Which `port`?",
  "2. *QUESTION 2:* Which `port`?",
  "## QUESTION:\n\nWhich `port`?",
  "`QUESTION:` Which `port`?",
])("%j is a question", (message) => expect(readAnswer(message).question).toBe("Which `port`?"));

test.each(["The QUESTION: line is parsed now", "> QUESTION: quoted", "Question: is it fast? Yes.", "QUESTION: none"])(
  "%j is none",
  (message) => expect(readAnswer(message).question).toBe(""),
);

test("every question of a turn is kept once, also those before its last message", () => {
  const message = "QUESTION: Two?\nQUESTION: Three?\n**INTENT:** Add it";
  expect(readAnswer(message, `QUESTION: One?\n${message}`)).toMatchObject({
    question: "One?\nTwo?\nThree?",
    intent: "Add it",
  });
});
