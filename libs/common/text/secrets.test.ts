import { expect, test } from "vitest";
import { holdsKnownToken, maskSecrets, mayHoldKnownToken } from "./secrets.js";

const BODY = "X7KQ2ZPL9VRT4MWB";

test.each(["lin_api_", "lin_oauth_", "xoxb-", "xoxp-", "AKIA", "AIza"])(
  "a token that starts with %s is known",
  (prefix) => {
    const text = `It fails with ${prefix}${BODY} again`;
    expect(mayHoldKnownToken(Buffer.from(text))).toBe(true);
    expect(holdsKnownToken({ fields: { title: text } })).toBe(true);
    expect(maskSecrets(text, {})).toBe("It fails with [secret] again");
  },
);

test.each([
  ["PRIVATE KEY", true],
  ["RSA PRIVATE KEY", true],
  ["OPENSSH PRIVATE KEY", true],
  ["PUBLIC KEY", false],
  ["CERTIFICATE", false],
])("a write with a %s block is worth a warning: %s", (label, isSecret) => {
  const block = `-----BEGIN ${label}-----\n${BODY}`;
  expect(mayHoldKnownToken(Buffer.from(block))).toBe(isSecret);
  expect(holdsKnownToken({ text: block })).toBe(isSecret);
  expect(holdsKnownToken({ data: Buffer.from(block) })).toBe(isSecret);
});
