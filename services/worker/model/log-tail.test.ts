import { expect, test } from "vitest";
import { maskSecrets } from "../../../libs/common/text/secrets.js";
import { LogTail } from "./log-tail.js";

const SECRET = "z".repeat(40);
const newLog = () => new LogTail((text) => maskSecrets(text, { A_TOKEN: SECRET }));

test("a secret is masked when it comes in two pieces, or in an address", () => {
  const log = newLog();
  for (const piece of [SECRET.slice(0, 9), SECRET.slice(9), " https://bot:hunter2@example.test/a"]) log.add(piece);
  expect(log.read()).toBe("[A_TOKEN] https://[secret]@example.test/a");
});

test("no part of a secret is left where the start is cut off", () => {
  for (let shift = 0; shift < 41; shift++) {
    const log = newLog();
    log.add(`${`${SECRET} `.repeat(1_000)}${".".repeat(shift)}`);
    expect(log.read()).toMatch(/^…[^z]+$/);
  }
});

test("a private key is masked also when its header is cut off", () => {
  const line = "aB3/".repeat(16);
  const key = `-----BEGIN PRIVATE KEY-----\n${`${".".repeat(100)} ${line}\n`.repeat(100)}-----END PRIVATE KEY-----\n`;
  const log = newLog();
  log.add(key + "Done.\n".repeat(1_500));
  expect(log.read()).toContain("[secret]\n-----END");
  expect(log.read()).not.toContain(line);
});
