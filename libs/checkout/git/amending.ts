import { existsSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { readOutputSync } from "../../common/process.js";

const TAKES_VALUE = /^(-[aeinopqsvz]*[mFCct]|--(message|file|author|date|trailer|template|fixup|squash|cleanup))$/;

/** Whether the git that runs this hook is amending. Git does not tell hooks, so this reads git's command line. */
export function isAmending(): boolean {
  for (let pid = process.ppid; pid > 1; ) {
    const { parent, argv } = describeProcess(pid);
    if (basename(argv[0] ?? "") === "git") return asksToAmend(argv);
    pid = parent;
  }
  return false;
}

export function asksToAmend(argv: readonly string[]): boolean {
  let amend = false;
  for (let index = argv.indexOf("commit"); index > 0 && index < argv.length && argv[index] !== "--"; index++) {
    const word = argv[index] ?? "";
    if (TAKES_VALUE.test(word)) index++;
    else if (/^--(no-)?am(e|en|end)?$/.test(word)) amend = !word.startsWith("--no-");
  }
  return amend;
}

function describeProcess(pid: number): { parent: number; argv: string[] } {
  if (existsSync(`/proc/${pid}/status`)) {
    const [, parent] = /^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8")) ?? [];
    return { parent: Number(parent), argv: readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0") };
  }
  const stdout = readOutputSync("ps", ["-ww", "-o", "ppid=,args=", "-p", String(pid)]);
  const [parent, ...argv] = stdout.trim().split(/\s+/);
  return { parent: Number(parent), argv };
}
