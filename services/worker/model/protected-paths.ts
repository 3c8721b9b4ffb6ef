import { posix } from "node:path";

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

/** The files in which these programs look up how to run the task that a command names. */
const TASK_FILES: ReadonlyMap<string, readonly string[]> = new Map([
  ["make", ["GNUmakefile", "makefile", "Makefile"]],
  ["just", ["justfile", "Justfile", ".justfile"]],
  ["task", ["Taskfile.yml", "Taskfile.yaml"]],
  ["tox", ["tox.ini"]],
  // It can name the shell that runs the scripts.
  ["npm", [".npmrc"]],
  ["pnpm", [".npmrc"]],
]);
const PACKAGE_MANAGERS = new Set(["npm", "pnpm", "yarn", "bun"]);
const INSTALLS = new Set(["ci", "install", "i"]);
/** The word after one of these is the folder that the command goes on in. */
const FOLDER_WORDS = new Set(["cd", "pushd", "-C", "--directory", "--prefix", "--cwd", "--dir"]);

/** What `setup` and `check` run, as far as their words show. */
export interface Named {
  /** Words that may be the paths of files. */
  readonly paths: readonly string[];
  /** Files that a named program reads if they exist, so that adding one matters too. */
  readonly taskFiles: readonly string[];
  /** The names of scripts in package.json, with their `pre` and `post` scripts. */
  readonly scripts: readonly string[];
  /** The folders that they change to, each with the words that follow. */
  readonly folders: readonly Readonly<{ path: string; words: readonly string[] }>[];
}

/** Reads commands word by word, also inside `sh -c`, and follows them into the `scripts` of package.json. */
export function namedBy(
  commands: readonly (readonly string[])[],
  packageScripts: Readonly<Record<string, string>>,
): Named {
  const words = new Set<string>();
  const scripts = new Set<string>();
  const folders: Named["folders"][number][] = [];
  const pending = commands.map((command) => command.flatMap((word) => [...new Set([word, ...splitWords(word)])]));
  for (const command of pending) {
    for (const [index, word] of command.entries()) {
      words.add(word);
      const path = FOLDER_WORDS.has(word) && command[index + 1];
      // With a flag, the words before it count too: `make -C web` reads `web/Makefile`.
      const program = word.startsWith("-") ? command.slice(0, index).filter((one) => !FOLDER_WORDS.has(one)) : [];
      if (path) folders.push({ path, words: [...program, ...command.slice(index + 2)] });
    }
    if (!command.some((word) => PACKAGE_MANAGERS.has(posix.basename(word)))) continue;
    const called = command.filter((word) => Object.hasOwn(packageScripts, word));
    if (command.some((word) => INSTALLS.has(word))) called.push("install", "prepare");
    for (const name of called.flatMap((word) => [`pre${word}`, word, `post${word}`])) {
      if (!scripts.has(name)) pending.push(splitWords(packageScripts[name] ?? ""));
      scripts.add(name);
    }
  }
  return {
    paths: [...words],
    taskFiles: [...words].flatMap((word) => TASK_FILES.get(posix.basename(word)) ?? []),
    scripts: [...scripts],
    folders,
  };
}

function splitWords(text: string): string[] {
  return text.split(/[\s;&|()<>="'`]+/).filter(Boolean);
}
