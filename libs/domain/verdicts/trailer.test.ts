import { createPublicKey, generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { publicKeyFor } from "./public-key.js";
import { findTrailer, foldTrailer, withoutTrailers, writeTrailer } from "./trailer.js";

const secret = generateKeyPairSync("ed25519").privateKey;
const key = publicKeyFor("acme/shop", createPublicKey(secret));
const binding = { digest: "d".repeat(64), fingerprint: "f".repeat(32) };
const USUAL = { gate: "standards", reviewer: "model-4", major: 0, moderate: 1, minor: 2, attestation: "independent" };
const LONGEST = {
  gate: "g".repeat(50),
  reviewer: "us.vendor/model:1@2+".repeat(10),
  waived: 1000,
  unreviewedFix: true,
  task: "a".repeat(64),
};
const write = (fields = {}) =>
  writeTrailer({ ...USUAL, waived: 0, unreviewedFix: false, ...fields }, binding, key, secret);
const find = (message, gate = "standards") =>
  findTrailer(message, { ...binding, gate, independent: true, keys: [key] });

const REWRITES = {
  nothing: (text) => text,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  indenting: (text) => text.replace(/^/gm, "    "),
  trimming: (text) => text.replace(/^ +/gm, ""),
  unfolding: (text) => text.replace(/\n +/g, " "),
  "a line break at every space": (text) => text.replace(/ +/g, "\n"),
  "blank lines": (text) => text.replaceAll("\n", "\n\n"),
};

test.each(Object.entries(REWRITES))("a folded trailer is found and removed after %s", (_name, rewrite) => {
  for (const fields of [{ gate: "standards" }, LONGEST]) {
    const trailer = write(fields);
    const message = `Subject\n\n${rewrite(`${foldTrailer(trailer)}\n`).trimEnd()}\nwords after it\n`;
    expect(find(message, fields.gate)).toEqual({ trailer });
    expect(withoutTrailers(message)).toBe("Subject\n\nwords after it\n");
  }
});

test("every line of a folded trailer has room to be indented within 100 characters", () => {
  for (let length = 1; length <= 200; length++) {
    const trailer = write({ ...LONGEST, gate: "g".repeat(1 + (length % 50)), reviewer: "m".repeat(length) });
    const folded = foldTrailer(trailer);
    expect(folded).toMatch(/^Reviewed-.{1,83}(\n {2}\S.{0,89})+$/);
    expect(find(folded, "g".repeat(1 + (length % 50)))).toEqual({ trailer });
  }
});

test("the task is signed", () => {
  const folded = foldTrailer(write({ task: "abc" }));
  expect(find(folded)).toHaveProperty("trailer", expect.stringContaining(" task=abc "));
  expect(find(folded.replace("task=abc", "task=abd"))).toEqual({ problem: "edited" });
  expect(find(folded.replace("task=abc", ""))).toEqual({ problem: "edited" });
});

test("a trailer that has lost lines is malformed, and does not hide or remove what follows it", () => {
  const [trailer, lines] = [write(), foldTrailer(write()).split("\n")];
  for (const kept of [lines.slice(0, -1), lines.slice(0, -2)]) {
    const cut = `${kept.join("\n")}\nSigned-off-by: someone\n`;
    expect(find(cut)).toEqual({ problem: "malformed" });
    expect(find(cut + trailer)).toEqual({ trailer });
    expect(withoutTrailers(cut + trailer)).toContain("Signed-off-by: someone\n");
  }
});
