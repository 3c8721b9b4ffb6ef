import { expect, test } from "vitest";
import { loadSettings } from "./settings.js";

test.each([
  [{ MUSTER_TLS_CERT_FILE: "tls.crt" }, /needs both/],
  [{ MUSTER_TLS_KEY_FILE: "tls.key", MUSTER_TLS_CERT_FILE: " " }, /needs both/],
  [{ MUSTER_NATS_REPLICAS: "0" }, /MUSTER_NATS_REPLICAS must be a number from 1 to 5/],
  [{ MUSTER_NATS_MAX_BYTES: "100" }, /MUSTER_NATS_MAX_BYTES must be a size of at least 1MiB/],
  [{ MUSTER_NATS_MAX_BYTES: "lots" }, /MUSTER_NATS_MAX_BYTES must be a size/],
  [{ MUSTER_TRANSCRIPT_RETENTION: "30" }, /MUSTER_TRANSCRIPT_RETENTION must be a duration with its unit/],
  [{ MUSTER_ADMIN_TOKEN: "mst_guessable" }, /^MUSTER_ADMIN_TOKEN must be (?!.*guessable)/],
])("%j is refused", (env, words) => expect(() => loadSettings(env)).toThrow(words));

test("a token that a Secret's file ended with a line break is the same token", () => {
  const token = `mst_${"0f".repeat(32)}`;
  expect(loadSettings({ MUSTER_ADMIN_TOKEN: `${token}\n` }).adminToken).toBe(token);
});

test.each([
  ["2GiB", 2 ** 31],
  ["500Mi", 500 * 2 ** 20],
  ["1 mb", 2 ** 20],
  ["2000000", 2_000_000],
  ["off", -1],
  ["", undefined],
])("MUSTER_NATS_MAX_BYTES=%s is %s", (text, bytes) =>
  expect(loadSettings({ MUSTER_NATS_MAX_BYTES: text }).natsMaxBytes).toBe(bytes),
);
