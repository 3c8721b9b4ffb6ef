import { randomUUID } from "node:crypto";
import { startProcess } from "../../common/process.js";

/** Ends a program and all that it has started, also when this process is killed first. */
export interface Watchdog {
  /** For the program's environment. */
  readonly mark: Readonly<Record<string, string>>;
  watch(group: number): void;
  /** Ends them all, and resolves once that is done. */
  killAll(): Promise<void>;
}

/**
 * Its input ends when this process closes it or dies. Agents start their shells in groups of their own, so where there
 * is a /proc it also ends whatever has inherited the mark, again and again in case one was forking.
 */
const SCRIPT = `
read -r group && read -r _
[ -z "$group" ] || kill -s KILL -- "-$group"
for _ in 1 2 3 4 5; do
  marked=$(grep -lsF "$1=" /proc/[0-9]*/environ) || [ -n "$marked" ] || break
  for file in $marked; do pid=\${file#/proc/}; kill -s KILL "\${pid%/environ}"; done
done
`;

export function startWatchdog(): Watchdog {
  // A name of its own for each program, so that one which runs under another keeps both marks.
  const name = `MUSTER_CHILD_${randomUUID().replaceAll("-", "")}`;
  const { child, exit } = startProcess("/bin/sh", ["-c", SCRIPT, "muster-watchdog", name], {
    cwd: "/",
    env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}`, LC_ALL: "C" },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  let watched: number | undefined;
  return {
    mark: { [name]: "1" },
    watch(group) {
      watched = group;
      child.stdin?.write(`${group}\n`);
    },
    async killAll() {
      try {
        // The program may have killed the watchdog's shell.
        if (watched) process.kill(-watched, "SIGKILL");
      } catch {
        // None of the group is left.
      }
      watched = undefined;
      child.stdin?.end();
      await exit;
    },
  };
}
