import { fork } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter } from "node:path";
import { ForksPoolWorker, type PoolRunnerInitializer } from "vitest/node";
import { cacheFolder } from "../../../deploy/local/programs/find-program.js";

/** Where the agent programs look for settings that hold for the whole machine. */
const MACHINE_SETTINGS = ["/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/opencode"];

/** Arguments for bubblewrap. */
export const NAMESPACE = [
  ...["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"],
  ...MACHINE_SETTINGS.filter((path) => existsSync(path)).flatMap((path) => ["--tmpfs", path]),
];

/** Starts each test file in a network namespace that has only loopback, with next to nothing in its environment. */
class IsolatedWorker extends ForksPoolWorker {
  name = "isolated";

  async start() {
    const { TEST_BWRAP: bwrap, TEST_AGENTS: agents, TMPDIR, CI } = process.env;
    if (bwrap && agents) {
      const PATH = [agents, process.env.PATH].join(delimiter);
      const ofVitest = Object.entries(this.env).filter(([name]) => /^(VITEST|TEST$|NODE_ENV$|FORCE_TTY$)/.test(name));
      const env = { ...Object.fromEntries(ofVitest), PATH, TMPDIR, CI, TEST_AGENTS: agents };
      this._fork ??= fork(this.entrypoint, [], {
        execPath: bwrap,
        execArgv: [...NAMESPACE, process.execPath, ...this.execArgv],
        env: { ...env, MUSTER_CACHE: cacheFolder(process.env) },
        stdio: "pipe",
        serialization: "advanced",
      });
    }
    await super.start();
  }
}

export const isolatedPool: PoolRunnerInitializer = {
  name: "isolated",
  createPoolWorker: (options) => new IsolatedWorker(options),
};
