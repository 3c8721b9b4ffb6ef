import { expect, test } from "vitest";
import { mentions } from "../model/forge/mentions.js";
import { lineComment, review, reviewActivity } from "./issue-api.js";

test.each([
  ["@bot, is this right?", true],
  ["```suggestion\nconst a = 1;\n```\n@bot, is this right?", true],
  ["```suggestion\n// @bot\n```", false],
  ["> @bot said so", false],
])("whether the line comment %j is a mention: %s", (body, expected) => {
  const comment = lineComment.parse({ id: 2, pull_request_review_id: 1, path: "a.ts", body });
  const [{ text }] = reviewActivity([review.parse({ id: 1, state: "COMMENTED" })], [comment]);
  expect(mentions(text, "bot")).toBe(expected);
});
