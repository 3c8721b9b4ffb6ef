import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT_ROOT } from "../support/cli.js";
import { faultsOf } from "./faults.js";
import { readManual, readPage } from "./pages.js";

const pages = readManual();
const proseOf = (path) => pages.find((page) => page.path === path).prose;

test.for(pages)("the commands, files and links in $path are real", (page) => {
  expect(faultsOf(page)).toEqual([]);
});

test.for([
  ["```sh\nMUSTER_ACTOR=a muster claim --forever # why not\n```", "Unknown option '--forever'"],
  ['```sh\nT=$(muster delete "a b" c)\n```', "too many arguments"],
  ["```sh\nmuster ready |\n```", "syntax error"],
  ["```sh\nnpm ci && npm run everything\n```", "no script everything"],
  ["```sh\ncurl $URL/muster.v1.TrackerService/GetAll\n```", "no method GetAll"],
  ["```ts\nawait muster.tracker.getAll({});\n```", "no muster.tracker.getAll()"],
  ["```yaml\n# muster.yaml\ngate: {}\n```", '"gate" is unknown'],
  ["```yaml\n# config.yaml\nforges: { hub: { kind: github, repositories: { a/b: a/b } } }\n```", "token_env"],
  ["```yaml\n# values.yaml\nimages: {}\n```", "additional properties"],
  ["```yaml\ngates: {}\n```", "start it with a comment"],
  ["Run `muster gate open`.", "no such command"],
  ["Run `muster ready --hook`.", "no option --hook"],
  ["See `libs/nothing.ts`.", "no such file"],
  ["See [this](nothing.md).", "no such file"],
  ["See [this](cli.md#nothing).", "no such heading"],
])("a page that says %j is faulted", ([text, fault]) => {
  expect(faultsOf(readPage("docs/cli.md", text))).toEqual([expect.stringContaining(fault)]);
});

test("the README leads to every page", () => {
  const unlisted = pages.filter(({ path }) => path !== "README.md" && !proseOf("README.md").includes(`](${path})`));
  expect(unlisted.map(({ path }) => path)).toEqual([]);
});

test("every setting and every refusal has its meaning in the reference", () => {
  const rows = (name) => proseOf(`docs/reference/${name}.md`).match(/^\| `.*/gm);
  expect(rows("configuration").filter((row) => !row.endsWith(". |"))).toEqual([]);
  expect(rows("errors").filter((row) => !row.includes(". |"))).toEqual([]);
});

test("every variable that the code reads is in the reference", () => {
  const sources = ["deploy/local", "libs", "services"]
    .flatMap((folder) => readdirSync(join(PROJECT_ROOT, folder), { recursive: true, withFileTypes: true }))
    .filter(({ name }) => name.endsWith(".ts") && !name.endsWith(".test.ts"))
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"));
  const variables = new Set(sources.join("").match(/(?<=env\.)MUSTER_\w+/g));
  expect(variables).toContain("MUSTER_URL");
  expect([...variables].filter((name) => !proseOf("docs/reference/configuration.md").includes(`\`${name}\``))).toEqual(
    [],
  );
});

test("no page has people fetch the package by its name, which is not Muster's on any registry", () => {
  const byName = /\b(npx|bunx|dlx|(npm|pnpm|yarn|bun) (install|i|add|exec))( -\S+)* muster(@|\s|`|$)/m;
  const texts = pages.flatMap(({ prose, blocks }) => [prose, ...blocks.map(({ code }) => code)]);
  expect(texts.filter((text) => byName.test(text))).toEqual([]);
});
