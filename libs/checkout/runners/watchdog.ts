import { randomUUID } from "node:crypto";
import { startProcess } from "../../common/process.js";

/** Kills a program and all its child processes, even if this process is killed first. */
export interface Watchdog {
  /** A variable to add to the program's environment, by which the watchdog finds the program's descendants. */
  readonly mark: Readonly<Record<string, string>>;
  watch(group: number): void;
  /** Kills the program and its descendants, and resolves when that is done. */
  killAll(): Promise<void>;
}

/**
 * The script waits until its stdin closes, and then kills the process group. Agents start their shells in other groups,
 * so it also kills every process that inherited the mark, repeatedly in case one was forking.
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
  // The name is unique, so that a program started by another watched program carries both marks.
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
        // The group is also killed from here, because the program may have killed the watchdog's shell.
        if (watched) process.kill(-watched, "SIGKILL");
      } catch {
        // The process group has already exited.
      }
      watched = undefined;
      child.stdin?.end();
      await exit;
    },
  };
}
