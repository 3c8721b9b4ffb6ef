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
  "QUESTION:\n```\nWhich `port`?\n```",
  "```\nAn unclosed fence hides nothing.\nQUESTION: Which `port`?",
])("%j is a question", (message) => expect(readAnswer(message).question).toBe("Which `port`?"));

test.each([
  "The QUESTION: line is parsed now",
  "> QUESTION: quoted",
  "Question: is it fast? Yes.",
  "QUESTION: none",
  "**QUESTIONS:** None at this time.",
  "## QUESTIONS:\n\n- _None._",
  "QUESTIONS: No open questions, all is clear.",
  "QUESTION: (N/A)",
  "QUESTIONS: Nothing for now.",
  "QUESTIONS:\nINTENT: Add it",
  "- `QUESTION:` lines are parsed now",
  "`QUESTION: <text>`",
  "The format:\n````md\n```\nQUESTION: <text>\n```\n````",
])("%j is none", (message) => expect(readAnswer(message, message).question).toBe(""));

test.each(["None of the ports is free.", "No key is given.", "Nothing says which port.", "None, or all?"])(
  "%j is a question, though it starts like a denial",
  (text) => expect(readAnswer(`QUESTION: ${text}`).question).toBe(text),
);

test.each(["- `INTENT:` is parsed too", "- INTENT: is parsed too", "```\nINTENT: <text>\nNO CHANGE: <why>\n```"])(
  "%j stays text, and does not replace the intent",
  (notes) =>
    expect(readAnswer(`INTENT: Add it\n${notes}`)).toEqual({
      text: notes,
      intent: "Add it",
      question: "",
      isReplyOnly: false,
    }),
);

test.each([
  "QUESTIONS:\n1. Which port?\n2. Which host?\n3. Which user?",
  "**QUESTIONS:**\n\n- Which port?\n\n- Which\n  host?\n- QUESTION: Which user?",
  "QUESTIONS: 1) Which port?\n2) Which host?\n3) Which user?",
])("%j is three questions", (list) =>
  expect(readAnswer(`${list}\n\nHalf done.`)).toMatchObject({
    question: "Which port?\nWhich host?\nWhich user?",
    text: "Half done.",
  }),
);

test("every question of a turn is kept once, also those before its last message", () => {
  const message = "QUESTION: Two?\nQUESTION: Three?\n**INTENT:** Add it";
  expect(readAnswer(message, `QUESTION: One?\n${message}`)).toMatchObject({
    question: "One?\nTwo?\nThree?",
    intent: "Add it",
  });
});

test.each([
  "Which store?\n- PostgreSQL, as in billing\n- SQLite,\n  with no server",
  "Which store?\n\na) PostgreSQL\nb) SQLite",
  "Which store?\n1. PostgreSQL\n2. SQLite",
])("a question keeps its options as they were written: %j", (question) =>
  expect(readAnswer(`Half done.\nQUESTION: ${question}\n\nThe rest works.`)).toMatchObject({
    question,
    text: "Half done.\n\nThe rest works.",
  }),
);

test("each question of a list keeps its own options", () =>
  expect(readAnswer("QUESTIONS:\n1. Which store?\n   - PostgreSQL\n   - SQLite\n2. Which port?").question).toBe(
    "Which store?\n   - PostgreSQL\n   - SQLite\nWhich port?",
  ));
