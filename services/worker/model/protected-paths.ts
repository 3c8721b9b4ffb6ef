import { posix } from "node:path";
import { treePath } from "../../../libs/common/files/tree-path.js";

/** Where CI systems keep their settings. */
export const CI_PATHS: readonly string[] = [
  ".github/workflows",
  ".github/actions",
  ".gitea/workflows",
  ".forgejo/workflows",
  ".gitlab-ci.yml",
  ".gitlab/ci",
  ".circleci",
  ".buildkite",
  ".woodpecker",
  ".woodpecker.yml",
  ".ci",
  ".travis.yml",
  "azure-pipelines.yml",
  "bitbucket-pipelines.yml",
  "Jenkinsfile",
];

/** The files in which these programs look up the task that a command names. */
const TASK_FILES: ReadonlyMap<string, readonly string[]> = new Map([
  ["make", ["GNUmakefile", "makefile", "Makefile"]],
  ["just", ["justfile", "Justfile", ".justfile"]],
  ["task", ["Taskfile.yml", "Taskfile.yaml"]],
  ["tox", ["tox.ini"]],
]);
const PACKAGE_MANAGERS = new Set(["npm", "pnpm", "yarn", "bun"]);

/** What `setup` and `check` run, as far as their words show. */
export interface Named {
  /** Words that may be the paths of files. */
  readonly paths: readonly string[];
  /** Files that a named program reads if they exist, so that adding one matters too. */
  readonly taskFiles: readonly string[];
  /** The names of scripts in package.json, with their `pre` and `post` scripts. */
  readonly scripts: readonly string[];
}

/** Reads commands word by word, also inside `sh -c`, and follows them into the `scripts` of package.json. */
export function namedBy(
  commands: readonly (readonly string[])[],
  packageScripts: Readonly<Record<string, string>>,
): Named {
  const words = new Set<string>();
  const scripts = new Set<string>();
  const pending = commands.map((command) => [...command, ...command.flatMap(splitWords)]);
  for (const command of pending) {
    for (const word of command) words.add(word);
    if (!command.some((word) => PACKAGE_MANAGERS.has(posix.basename(word)))) continue;
    const called = command.filter((word) => Object.hasOwn(packageScripts, word));
    for (const name of called.flatMap((word) => [`pre${word}`, word, `post${word}`])) {
      if (!scripts.has(name)) pending.push(splitWords(packageScripts[name] ?? ""));
      scripts.add(name);
    }
  }
  return {
    paths: [...words].flatMap((word) => treePath(word) ?? []),
    taskFiles: [...words].flatMap((word) => TASK_FILES.get(posix.basename(word)) ?? []),
    scripts: [...scripts],
  };
}

function splitWords(text: string): string[] {
  return text.split(/[\s;&|()<>="'`]+/).filter(Boolean);
}
