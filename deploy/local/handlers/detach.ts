import { closeSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { type LocalFile, readLocalFile } from "../../../libs/client/local-file.js";
import { musterHome } from "../../../libs/common/home.js";
import { startProcess } from "../../../libs/common/process.js";
import { type Reason, Refusal } from "../../../libs/contracts/refusal.js";
import { inHome } from "../home/layout.js";
import { HomeInUse, homeHolder, refuseHomeInUse } from "../home/lock.js";
import { openLogFile } from "../home/log-file.js";

/** Receives the progress and the result of a stack's start. */
export interface StartListener {
  onProgress(message: string): void;
  ready(local: LocalFile): Promise<void>;
  refused(error: Error): Promise<void>;
}

type StartMessage =
  | Readonly<{ kind: "step"; message: string }>
  | Readonly<{ kind: "ready"; local: LocalFile }>
  | Readonly<{ kind: "lost the home"; pid: number }>
  | Readonly<{ kind: "refused"; reason: Reason; message: string }>;

const DETACHED_MARK = "MUSTER_DETACHED";
const PATH_SETTINGS = ["MUSTER_CONFIG", "MUSTER_CACHE", "MUSTER_TLS_CERT_FILE", "MUSTER_TLS_KEY_FILE"];
const POLL_MS = 50;
/** How long to wait for another process's start, which may be downloading PostgreSQL and NATS. */
const OTHER_START_TIMEOUT_MS = 600_000;

/** Makes sure that a stack runs in the background. If several callers race, one starts it and the others wait. */
export async function startDetached(
  env: NodeJS.ProcessEnv,
  onProgress: (message: string) => void,
): Promise<{ local: LocalFile; started: boolean }> {
  const home = musterHome(env);
  for (const deadline = Date.now() + OTHER_START_TIMEOUT_MS; ; await delay(POLL_MS)) {
    const holder = homeHolder(home);
    if (holder) {
      const local = readLocalFile(home);
      if (local?.pid === holder.pid) return { local, started: false };
      if (Date.now() > deadline) refuseHomeInUse(home);
      continue;
    }
    try {
      await (await import("../preflight.js")).checkStart(env);
      return { local: await launch(home, env, onProgress), started: true };
    } catch (error) {
      // If another process has won the race, it also holds the ports, so the error can be ignored.
      if (!(error instanceof HomeInUse) && !homeHolder(home)) throw error;
    }
  }
}

/** Returns a listener that reports to the `muster up --detach` that started this process, if there is one. */
export function waitingParent(env: NodeJS.ProcessEnv): StartListener | undefined {
  if (!env[DETACHED_MARK] || !process.send) return undefined;
  // With a callback, `send` does not throw if the parent has exited.
  const tell = (update: StartMessage): Promise<void> => new Promise((sent) => process.send?.(update, () => sent()));
  return {
    onProgress: (message) => void tell({ kind: "step", message }),
    ready: (local) => tell({ kind: "ready", local }),
    refused(error) {
      if (error instanceof HomeInUse) return tell({ kind: "lost the home", pid: error.pid });
      const reason = error instanceof Refusal ? error.reason : "internal";
      return tell({ kind: "refused", reason, message: error.message });
    },
  };
}

function launch(home: string, env: NodeJS.ProcessEnv, onProgress: (message: string) => void): Promise<LocalFile> {
  const crashLog = inHome(home, "crashLog");
  const stderr = openLogFile(crashLog);
  // The child runs in the home, because the caller's folder may be deleted. So relative paths are made absolute.
  const paths = PATH_SETTINGS.flatMap((name) => (env[name]?.trim() ? [[name, resolve(env[name].trim())]] : []));
  const { child } = startProcess(process.execPath, [process.argv[1] ?? "", "up"], {
    cwd: home,
    env: { ...env, ...Object.fromEntries(paths), MUSTER_HOME: home, [DETACHED_MARK]: "1" },
    detached: true,
    stdio: ["ignore", "ignore", stderr, "ipc"],
  });
  closeSync(stderr);
  return new Promise<LocalFile>((ready, fail) => {
    child.on("error", fail);
    child.on("disconnect", () =>
      fail(new Refusal("unavailable", `Muster ended before it was ready: see ${crashLog}.`)),
    );
    child.on("message", (update: StartMessage) => {
      if (update.kind === "step") onProgress(update.message);
      else if (update.kind === "ready") ready(update.local);
      else
        fail(update.kind === "refused" ? new Refusal(update.reason, update.message) : new HomeInUse(home, update.pid));
    });
  }).finally(() => {
    if (child.connected) child.disconnect();
    child.unref();
  });
}
