import fc from "fast-check";
import { expect, test } from "vitest";
import { maskSecrets, secretValues } from "./secrets.js";
import { StreamMasker } from "./stream-masker.js";
import { withoutTerminalCodes } from "./terminal-codes.js";

const env = { API_KEY: "two words, then t", PEM_SECRET: "-----BEGIN\nabcdefgh\n-----END" };
const masking = { mask: (text: string) => maskSecrets(text, env), secrets: secretValues(env) };
const TOKEN = `ghp_${"a1t".repeat(10)}`;
const PARTS = [...Object.values(env), TOKEN, "https://ann:hunter2@example.com/", "two", "gh", "😀", "\n", "plain"];
/** Secrets as grep, a test runner and a JSON encoder print them, each with what must be shown. */
const DISGUISED = [
  ["\x1b[01;31m\x1b[Ktwo\x1b[m\x1b[K words, then t", "[API_KEY]"],
  [`\x1b[32m${TOKEN}\x1b(B\x1b[0m`, "[secret]"],
  [JSON.stringify(`key\n${TOKEN}`), '"key\\n[secret]"'],
  [JSON.stringify(env.PEM_SECRET), '"[PEM_SECRET]"'],
];

test.each(DISGUISED)("the secret in %j is masked, and other lines keep their colour", (text, masked) => {
  expect(masking.mask(`\x1b[31mred\n${text}`)).toBe(`\x1b[31mred\n${masked}`);
});

test("a text is masked the same, wherever its chunks end", () => {
  const parts = fc.array(fc.constantFrom(...PARTS, ...DISGUISED.map(([text]) => text)), { maxLength: 8 });
  fc.assert(
    fc.property(parts, fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 }), (chosen, sizes) => {
      const [text, masker, shown] = [chosen.join(" "), new StreamMasker(masking), []];
      for (let at = 0; at < text.length; ) {
        const size = sizes[shown.length % sizes.length];
        shown.push(masker.add(text.slice(at, at + size)));
        at += size;
      }
      expect(shown.every((piece) => piece.isWellFormed())).toBe(true);
      expect(shown.join("") + masker.end()).toBe(masking.mask(withoutTerminalCodes(text)));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("ordinary text is shown at once, and little is ever held", () => {
  const masker = new StreamMasker(masking);
  expect(masker.add("Running 3 of 9...")).toBe("Running 3 of 9...");
  expect(masker.add("-".repeat(100_000)).length).toBeGreaterThan(99_000);
});

test.each(["\\", ":", "g:"])("only the last character is held when a text repeats %j", (start) => {
  expect(new StreamMasker(masking).add(start.repeat(100))).toBe(start.repeat(100).slice(0, -1));
});
