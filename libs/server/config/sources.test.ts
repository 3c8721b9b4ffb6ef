import { expect, test } from "vitest";
import { parseYamlFile } from "../../common/files/yaml-file.js";
import { operatorConfig } from "./operator-config.js";

const read = (entry: string) =>
  parseYamlFile("config.yaml", Buffer.from(`sources:\n  ${entry}`), operatorConfig).sources;

test("a source has defaults, and a mapping takes the newer categories", () => {
  expect(
    read("eng: {kind: linear, repository: a/b, team: ENG, token_env: T, status_mapping: {Idea: draft}}").eng,
  ).toMatchObject({
    write_back: false,
    interval: 60_000,
    status_mapping: { Idea: "backlog" },
  });
});

test.each([
  ["Plans: {kind: markdown, repository: a/b, path: p}", "lower-case letters"],
  ["s: {kind: jira, repository: a/b}", "give a kind"],
  ["s: {kind: markdown, repository: a/b, path: p, team: x}", 'the key "team" is unknown'],
  ["s: {kind: beads, repository: ab, path: p}", "owner/name"],
  ["s: {kind: beads, repository: a/b, path: p, status_mapping: {a: open}}", "give one of backlog"],
  ["s: {kind: github, repository: a/b, token_env: T}", "either repo"],
  ["s: {kind: github, repository: a/b, token_env: T, repo: a/..}", "owner/name"],
  ["s: {kind: gitea, repository: a/b, token_env: T, repo: a/b}", "give an address"],
  ["s: {kind: linear, repository: a/b, team: E, token_env: lin_api_x}", "not its value"],
])("%s is refused with its line", (entry, words) => {
  expect(() => read(entry)).toThrow(new RegExp(`^config.yaml, line 2: .*${words}`));
});
