import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newGitFolder } from "../../../test/review/checkout.js";
import { parseCheckoutSettings } from "../../domain/settings/checkout-settings.js";
import { openRepository } from "../git/repository.js";
import { readPolicy } from "./policy.js";

const RUNNERS = "runners:\n  default: { kind: claude }\n";

test.each([
  [`${RUNNERS}gates:\n  a:\n    path: [src]`, /line 5: the key "path" is unknown/],
  [`${RUNNERS}gates:\n  a:\n    paths: src`, /line 5: gates.a.paths: write a list/],
  [`${RUNNERS}gates:\n  a: { runner: other }`, /line 4: .*no runner "other"/],
  [`${RUNNERS}gates:\n  a b: {}`, /letters, digits and hyphens/],
  [`${RUNNERS}gates:\n  a: { docs: [../secret] }`, /from the root/],
  [`${RUNNERS}gates:\n  a: { paths: [":(attr:x)"] }`, /choose files by path/],
  ["runners:\n  a: { kind: other }", /choose the kind/],
  ["runners:\n  a: { kind: command, command: ./run }", /as a list/],
  ["runners:\n  a: { kind: claude, timeout: soon }", /like 90s/],
  ["runners:\n  a: { kind: openai, model: m, api_key_env: sk-abc }", /and not the key/],
  ["keys: [abc]", /muster gate key/],
])("%j is refused", (text, words) => {
  expect(() => parseCheckoutSettings("muster.yaml", Buffer.from(text))).toThrow(words);
});

test("docs read alike however they were saved, and through a link, whose target is then a gate's file too", async () => {
  const c = await newGitFolder();
  symlinkSync("docs/real.md", join(c.root, "link.md"));
  await c.stage({
    "muster.yaml": `\uFEFF${RUNNERS}gates:\n  a: { docs: [./wide.md, link.md] }\n  b:\n`.replaceAll("\n", "\r\n"),
    "wide.md": Buffer.from("\uFEFFÜber\r\nalles\r\n", "utf16le"),
    "docs/real.md": "\uFEFFÜber\ralles\r",
  });
  const { gates, files } = await readPolicy(await openRepository(c.root, c.env), await c.commit("Start"));
  expect(gates[0].definition.docs).toEqual(["wide.md", "link.md"].map((path) => ({ path, text: "Über\nalles\n" })));
  expect(files.toSorted()).toEqual(["docs/real.md", "link.md", "muster.yaml", "wide.md"]);
});
