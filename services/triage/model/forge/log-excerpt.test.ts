import { expect, test } from "vitest";
import { maskSecrets } from "../../../../libs/common/text/secrets.js";
import { logExcerpt } from "./log-excerpt.js";

const mask = (text) => maskSecrets(text, {});

test("a log loses its times, colours and section marks, and what follows the last error", () => {
  const actions = ["\uFEFF", "", ""].map((start) => `${start}2026-01-02T03:04:05.1234567Z `);
  const log = `${actions[0]}\x1b[31mFAIL\x1b[0m cart\r\n${actions[1]}##[error]Exit code 1\n${actions[2]}Cleaning up\n`;
  expect(logExcerpt(log, mask)).toBe("FAIL cart\n##[error]Exit code 1");
  expect(logExcerpt("section_start:17:step_script\r\x1b[0K$ make\nfailed\n", mask)).toBe("$ make\nfailed");
});

test("a token is masked wherever the cut falls", () => {
  for (let length = 5_950; length < 6_010; length++)
    expect(logExcerpt(`${"x".repeat(99)} ghp_${"Z".repeat(36)} ${"x".repeat(length)}`, mask)).not.toContain("Z");
});
