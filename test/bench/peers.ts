/** Two other trackers for agents, installed into a scratch folder and filled with the same issues as Muster. */
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { stringify } from "yaml";
import { obtainProgram } from "../../deploy/local/programs/obtain-program.js";
import { cleanEnv } from "../support/cli.js";

export const PACKAGES = ["backlog.md@1.52.0", "get-tbd@0.2.3"];
/** What `muster ready` and `muster list` are asked for too. */
export const LIMIT = ["--limit", "50"];

/** Fetching may need the certificates that the benchmark takes out of its environment. */
const AT_START = { ...process.env };

export type Commands = Record<"ready" | "list" | "show" | "create", () => Promise<unknown>>;

interface Issue {
  id: string;
  title: string;
  description: string;
  status: string;
  priority: number;
  issue_type: string;
  assignee?: string;
  labels?: string[];
  created_at: string;
  closed_at?: string;
  dependencies: { depends_on_id: string; type: string }[];
}

type Run = (program: string, ...args: string[]) => Promise<string>;

const numberOf = (id: string) => Number(id.slice("b-".length));
const targets = ({ dependencies }: Issue, type: string) =>
  dependencies.filter((edge) => edge.type === type).map((edge) => edge.depends_on_id);
const markdown = (head: object, body: string) => `---\n${stringify(head)}---\n${body}\n`;

/** @param lines Beads lines whose ids are `b-1` and up. */
export async function startPeers(folder: string, lines: readonly string[]): Promise<Record<string, Commands>> {
  const issues: Issue[] = lines.map((line) => JSON.parse(line));
  const install = ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", ...PACKAGES];
  await promisify(execFile)("npm", install, { cwd: folder, env: AT_START });
  const git = await obtainProgram(NEW_GIT, { env: AT_START, onProgress: console.error });
  const PATH = [git.folder, join(folder, "node_modules/.bin"), process.env.PATH].join(delimiter);
  writeFileSync(join(folder, ".gitconfig"), "[user]\nname = bench\nemail = bench@example.com\n");

  const checkout = async (name: string): Promise<[string, Run]> => {
    const cwd = join(folder, name);
    mkdirSync(cwd);
    const options = { cwd, env: { ...cleanEnv(), HOME: folder, PATH }, maxBuffer: 1 << 28 };
    const run: Run = async (program, ...args) => (await promisify(execFile)(program, args, options)).stdout;
    await run("git", "init");
    await run("git", "commit", "--allow-empty", "--message=Start");
    return [cwd, run];
  };
  return {
    "Backlog.md": await backlog(...(await checkout("backlog")), issues),
    tbd: await tbd(...(await checkout("tbd")), issues),
  };
}

/** tbd refuses an older one. */
const NEW_GIT = {
  title: "git 2.42 or newer",
  key: "git",
  executables: ["git"],
  versionFlag: "--version",
  accepts: (major: number, minor: number) => major > 2 || minor >= 42,
  defaultFolders: ["/usr/local/bin", "/opt/homebrew/bin"],
  packages: { brew: "git", conda: "git" },
};

async function backlog(cwd: string, run: Run, issues: readonly Issue[]): Promise<Commands> {
  await run("backlog", "init", "bench", "--defaults", "--integration-mode", "none");
  // Its fastest settings: it would else look through branches and remotes for every command.
  for (const key of ["remoteOperations", "checkActiveBranches"]) await run("backlog", "config", "set", key, "false");
  const idOf = (id: string) => `TASK-${numberOf(id)}`;
  for (const issue of issues) {
    const head = {
      id: idOf(issue.id),
      title: issue.title,
      status: { open: "To Do", in_progress: "In Progress", closed: "Done" }[issue.status],
      assignee: issue.assignee ? [issue.assignee] : [],
      created_date: issue.created_at.slice(0, 16).replace("T", " "),
      labels: issue.labels ?? [],
      dependencies: targets(issue, "blocks").map(idOf),
      parent_task_id: targets(issue, "parent-child").map(idOf)[0],
      priority: ["high", "high", "medium", "low", "low"][issue.priority],
    };
    const section = (edge: string) => `<!-- SECTION:DESCRIPTION:${edge} -->`;
    const body = `\n## Description\n\n${section("BEGIN")}\n${issue.description}\n${section("END")}`;
    writeFileSync(join(cwd, `backlog/tasks/task-${numberOf(issue.id)} - Task.md`), markdown(head, body));
  }
  const task = (...args: string[]) => run("backlog", "task", ...args);
  const { tasks } = JSON.parse(await task("list", "--json"));
  assert.equal(tasks.length, issues.length);
  assert.ok(tasks.some(({ status, isReady }) => status === "To Do" && !isReady));
  return {
    ready: () => task("list", "--ready", "--plain", ...LIMIT),
    list: () => task("list", "--plain", ...LIMIT),
    show: () => task("view", "TASK-5000", "--plain"),
    create: () => task("create", "One more", "--plain"),
  };
}

/** Its own import drops edges, so its files are written here. */
async function tbd(cwd: string, run: Run, issues: readonly Issue[]): Promise<Commands> {
  await run("tbd", "init", "--prefix=b", "--force");
  const data = join(cwd, ".git/tbd/data-sync-worktree/.tbd/data-sync");
  const ulidOf = (id: string) => `01${String(numberOf(id)).padStart(24, "0")}`;
  const idOf = (id: string) => `is-${ulidOf(id)}`;
  const blocked = new Map<string, string[]>(issues.map(({ id }) => [id, []]));
  for (const issue of issues) for (const blocker of targets(issue, "blocks")) blocked.get(blocker)?.push(issue.id);
  for (const issue of issues) {
    const { title, status, priority, assignee, labels = [], created_at, closed_at } = issue;
    const head = {
      type: "is",
      id: idOf(issue.id),
      kind: issue.issue_type === "spike" ? "task" : issue.issue_type,
      version: 1,
      dependencies: blocked.get(issue.id)?.map((id) => ({ type: "blocks", target: idOf(id) })),
      parent_id: targets(issue, "parent-child").map(idOf)[0],
      ...{ title, status, priority, assignee, labels, created_at, updated_at: created_at, closed_at },
    };
    writeFileSync(join(data, `issues/${head.id}.md`), markdown(head, issue.description));
  }
  writeFileSync(join(data, "mappings/ids.yml"), issues.map(({ id }) => `n${numberOf(id)}: "${ulidOf(id)}"\n`).join(""));
  assert.equal(Number(await run("tbd", "list", "--all", "--count")), issues.length);
  assert.equal(JSON.parse(await run("tbd", "blocked", "--json", "--limit", "1")).length, 1);
  return {
    ready: () => run("tbd", "ready", ...LIMIT),
    list: () => run("tbd", "list", ...LIMIT),
    show: () => run("tbd", "show", "b-n5000"),
    create: () => run("tbd", "create", "One more"),
  };
}
