import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { maskSecrets } from "./secrets.js";
import { StreamMasker } from "./stream-masker.js";

const mask = (text: string) => maskSecrets(text, {});

/** A PEM block of seeded bytes, as long as a real key of its kind. */
function pem(label: string, outputLength: number, cipher = ""): string {
  const lines = createHash("shake256", { outputLength })
    .update(`${label} ${outputLength}`)
    .digest("base64")
    .match(/.{1,64}/g);
  return `-----BEGIN ${label}-----\n${cipher}${lines.join("\n")}\n-----END ${label}-----\n`;
}

const KEYS = {
  RSA: pem("PRIVATE KEY", 1_217),
  "encrypted RSA": pem(
    "RSA PRIVATE KEY",
    1_200,
    `Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,${"0A".repeat(16)}\n\n`,
  ),
  EC: pem("EC PRIVATE KEY", 121),
  Ed25519: pem("PRIVATE KEY", 48),
};
const eachLine = (key: string, show: (line: string, index: number) => string) => key.split("\n").map(show).join("\n");
const FORMS = {
  "as it is": (key) => key,
  "with CRLF": (key) => key.replaceAll("\n", "\r\n"),
  "as JSON": (key) => JSON.stringify({ private_key: key }),
  "in YAML": (key) => eachLine(key, (line) => `    ${line}`),
  "in a patch": (key) => eachLine(key, (line) => `+${line}`),
  "in a coloured patch": (key) => eachLine(key, (line) => `\x1b[32m+${line}\x1b[m`),
  "with line numbers": (key) => eachLine(key, (line, index) => `    ${index + 1}\t${line}`),
  "by cat -A": (key) => key.replaceAll("\n", "$\n"),
  "by grep": (key) => eachLine(key, (line, index) => `deploy/certificates/server.pem:${index + 1}:${line}`),
  "in a log": (key) => eachLine(key, (line) => `2027-01-01T01:02:03.1234567Z web-1 | ${line}`),
  "as JSON with more escapes": (key) => JSON.stringify(key).replaceAll("/", "\\/").replaceAll("+", "\\u002B"),
  "as strings in code": (key) => eachLine(key, (line) => `  + "${line}\\n"`),
  "in narrow lines": (key) => key.replace(/^([\w/+]{38})(?=[\w/+])/gm, "$1\n"),
  "under OpenPGP's header": (key) => key.replace(/(BEGIN|END) .*KEY/g, "$1 PGP PRIVATE KEY BLOCK"),
  "on one line": (key) => key.replaceAll("\n", " "),
  "without its end": (key) => key.split("\n").slice(0, 2).join("\n"),
};

const leaks = (key: string, shown: string) =>
  key
    .match(/^[\w/+=]+$/gm)
    .flatMap((line) => line.match(/.{12}/g) ?? [])
    .filter((piece) => shown.includes(piece));

function inChunks(text: string, size: number): string {
  const masker = new StreamMasker({ mask, secrets: [] });
  const chunks = text.match(new RegExp(`.{1,${size}}`, "gs"));
  return chunks.map((chunk) => masker.add(chunk)).join("") + masker.end();
}

describe.each(Object.entries(FORMS))("a private key that is printed %s", (_form, print) => {
  test.each(Object.entries(KEYS))("is masked, whole or in chunks: %s", (_kind, key) => {
    const text = `Before\n${print(key)}\nAfter`;
    for (const shown of [mask(text), ...[1, 7, 100].map((size) => inChunks(text, size))]) {
      expect(leaks(key, shown)).toEqual([]);
      expect(shown).toMatch(/^Before\n.*PRIVATE KEY.*\nAfter$/s);
      expect(shown.split("\n")).toHaveLength(text.split("\n").length);
    }
  });
});

test("a patch keeps its signs, and JSON stays JSON", () => {
  const masked = "-----BEGIN PRIVATE KEY-----\n[secret]\n-----END PRIVATE KEY-----\n";
  const key = masked.replace("[secret]", "aB3/".repeat(16));
  for (const print of [FORMS["in a patch"], FORMS["as JSON"]]) expect(mask(print(key))).toBe(print(masked));
});

test.each(Object.entries(KEYS))("the end of a key is masked without its header, as in a patch: %s", (_kind, key) => {
  const [hunkTitle, ...context] = key.split("\n").slice(1).slice(-4);
  const patch = `@@ -3,4 +3,4 @@ ${hunkTitle}\n${context.map((line) => ` ${line}\n`).join("")}-port: 1\n+port: 2\n`;
  expect(leaks(key, mask(patch))).toEqual([]);
  expect(mask(patch)).toContain("-port: 1\n+port: 2\n");
});

test("both keys are masked where a patch replaces one with another", () => {
  const linesOf = (key: string, sign: string) => key.match(/^[\w/+=]+$/gm).map((line) => `${sign}${line}\n`);
  const lines = [...linesOf(KEYS.EC, "-"), ...linesOf(KEYS.RSA, "+")];
  const patch = ` -----BEGIN PRIVATE KEY-----\n${lines.join("")} -----END PRIVATE KEY-----\n`;
  expect(leaks(KEYS.EC + KEYS.RSA, mask(patch))).toEqual([]);
});

test("megabytes of base64 on one line are masked without an error", () => {
  const masked = mask(`-----BEGIN PRIVATE KEY-----\n${"aB3/".repeat(4_000_000)}\n`);
  expect(masked.replaceAll("[secret]", "")).toBe("-----BEGIN PRIVATE KEY-----\n\n");
});

test("a public key beside a private one stays", () => {
  const publicKey = pem("PUBLIC KEY", 294);
  expect(mask(publicKey + KEYS.RSA + publicKey).split(publicKey)).toHaveLength(3);
});

test.each([
  `const HEADER = "-----BEGIN PRIVATE KEY-----";\neval(atob("${"aB3/".repeat(16)}"));\n`,
  `const pem = "-----BEGIN PRIVATE KEY-----\\n" + keyMaterial + "\\n-----END PRIVATE KEY-----";\n`,
  `-----BEGIN PRIVATE KEY-----\ncommit ${"0a".repeat(20)} src/main/java/com/example/keys/PrivateKeyLoader\n`,
  `String pemFooter = "-----END PRIVATE KEY-----";\n`,
])("code that only mentions a header or a footer stays: %j", (code) => {
  expect([mask(code), inChunks(code, 1)]).toEqual([code, code]);
});

test("output is held only while it may be part of a key", () => {
  const masker = new StreamMasker({ mask, secrets: [] });
  expect(masker.add(`${KEYS.EC}Done.`)).toMatch(/Done\.$/);
  for (const mention of ['startsWith("-----BEGIN PRIVATE KEY-----")\n', "It has -----BEGIN PRIVATE KEY----- in it.\n"])
    expect(masker.add(mention)).toBe(mention);
  expect(masker.add("-----BEGIN PRIVATE KEY-----\n")).toBe("");
  expect(masker.add("More.\n".repeat(4))).toBe(`-----BEGIN PRIVATE KEY-----\n${"More.\n".repeat(4)}`);
});
