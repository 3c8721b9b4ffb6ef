import type { Invocation } from "../../../libs/cli/framework/invocation.js";
import { type Report, report } from "../../../libs/cli/framework/report.js";
import { musterHome } from "../../../libs/common/home.js";
import { homeHolder, lockHome, stopOrphans } from "../home/lock.js";
import { recordedProcesses, stopProcess } from "../home/processes.js";
import { removeLocalFile } from "../local-file.js";

const DRAIN_GRACE_MS = 90_000;

/** Stops the stack in `MUSTER_HOME`, or what is left of one that was killed, and waits until it has gone. */
export async function down({ env }: Invocation): Promise<Report> {
  const home = musterHome(env);
  const holder = homeHolder(home);
  if (holder) await stopProcess(holder, DRAIN_GRACE_MS);
  const hadOrphans = await cleanUp(home);
  return report({ running: false, stopped: holder !== undefined || hadOrphans, home }, (shown) => {
    if (holder) return "Muster has stopped.";
    return hadOrphans
      ? "Stopped the servers that an earlier run left behind."
      : `Muster is not running in ${shown.home}.`;
  });
}

async function cleanUp(home: string): Promise<boolean> {
  // A stack that has started in the meantime cleans up by itself.
  if (recordedProcesses(home).length === 0 || homeHolder(home)) return false;
  const unlock = await lockHome(home);
  try {
    removeLocalFile(home);
    return (await stopOrphans(home)).length > 0;
  } finally {
    unlock();
  }
}
