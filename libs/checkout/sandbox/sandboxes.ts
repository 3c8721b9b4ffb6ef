import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { DAY_MS } from "../../common/files/config-values.js";
import { removeFolder } from "../../common/files/remove-folder.js";
import { scratchFolder } from "../../common/files/scratch-folder.js";
import { musterHome } from "../../common/home.js";
import { runProcess } from "../../common/process.js";
import { Refusal } from "../../contracts/refusal.js";
import type { SandboxSettings } from "../../domain/settings/sandbox-settings.js";
import { addressOf } from "./hosts.js";
import { folderName, JobSandboxes, type SharedOptions } from "./job-sandboxes.js";
import { isWithin, resolvePath } from "./paths.js";
import type { SandboxTools } from "./policy.js";
import { UserFolders } from "./user-folders.js";

export interface SandboxesOptions {
  readonly settings: SandboxSettings;
  readonly tools: SandboxTools | undefined;
  /** The worker's environment. */
  readonly env: NodeJS.ProcessEnv;
  /** The user's checkout and its git folder. */
  readonly checkout: Readonly<{ root: string; commonDir: string }>;
  /** Returns the gateway's address, which every sandbox can reach. */
  readonly musterUrl?: (() => string) | undefined;
}

export const WITHOUT_SANDBOX = "To run without a sandbox, set worker.sandbox to false in muster.yaml.";
export const NO_SANDBOX_WARNING =
  "Agents run without a sandbox, and can read all of your files: set worker.sandbox in muster.yaml to true, or to false to accept that.";
const MAC_WARNING = "The sandbox is untested on macOS. There, commands share this machine's loopback ports.";

const KEEP_HOMES_MS = 14 * DAY_MS;
const TRIAL_TIMEOUT_MS = 60_000;
/** The server's files that may be in a readable folder such as /etc. */
const SERVER_FILE_VARIABLES = ["MUSTER_CONFIG", "MUSTER_TLS_KEY_FILE"];

const NAMESPACES_BLOCKED = /namespace|uid.map|RTM_NEWADDR|mount proc|make \/ slave|pivot_root|CAP_SETFCAP/i;
const NAMESPACE_ADVICE =
  "allow unprivileged user namespaces. On Ubuntu 24.04 and later, run " +
  '"sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0", or give bwrap an AppArmor profile. In Docker, pass ' +
  "--security-opt with each of seccomp=unconfined, apparmor=unconfined and systempaths=unconfined";

/** The sandboxes of one worker, as `worker.sandbox` describes them. */
export class Sandboxes {
  readonly #shared: SharedOptions;
  readonly #user: UserFolders;
  readonly #homes: string;

  constructor(private readonly options: SandboxesOptions) {
    const { tools, env, checkout } = options;
    this.#user = new UserFolders(env);
    this.#homes = join(musterHome(env), "sandboxes");
    const serverFiles = SERVER_FILE_VARIABLES.flatMap((name) => (env[name] ? resolve(env[name]) : []));
    const hidden = [musterHome(env), checkout.root, checkout.commonDir, ...serverFiles];
    this.#shared = { tools, hidden, access: () => this.#access() };
  }

  forJob(job: string, onNote: (line: string) => void): JobSandboxes {
    return new JobSandboxes(
      this.#shared,
      join(this.#homes, folderName(`${this.options.checkout.commonDir} ${job}`)),
      onNote,
    );
  }

  /** Says in one line what the sandbox allows. */
  describe(): string {
    const { read, write, network } = this.options.settings;
    const list = (always: readonly string[], listed: readonly string[]): string => [...always, ...listed].join(", ");
    return [
      `The sandbox writes ${list(["the run's folder", "a private home"], write)}`,
      `reads ${list(["the system", "the toolchain"], read)}`,
      `reaches ${list(["Muster", "the model"], network)}`,
    ]
      .join("; ")
      .concat(".");
  }

  /** Runs one command in the sandbox, and throws a refusal with the way out if that fails. Returns warnings. */
  async verify(): Promise<string[]> {
    const { tools, env } = this.options;
    // bubblewrap mounts a new /dev last, which covers whatever was allowed below it.
    for (const [name, path] of Object.entries({ TMPDIR: tmpdir(), MUSTER_HOME: musterHome(env) })) {
      if (tools && isWithin(resolvePath(path)?.real ?? path, "/dev"))
        throw unavailable(`${name} is below /dev`, `set ${name} to another folder`);
    }
    const failure = await this.#tryCommand();
    if (failure !== undefined) {
      const advice = NAMESPACES_BLOCKED.test(failure)
        ? NAMESPACE_ADVICE
        : "check that bubblewrap, socat, bash and which are installed";
      throw unavailable(failure, advice);
    }
    const { read, write } = this.#access();
    const missing = [...read, ...write].filter((path) => !existsSync(path));
    return [
      ...missing.map((path) => `worker.sandbox lists ${path}, which does not exist: create it, or remove the entry.`),
      ...(tools ? [] : [MAC_WARNING]),
    ];
  }

  /** Removes the private homes of the jobs that have not run for two weeks. */
  async removeUnusedHomes(now = Date.now()): Promise<void> {
    for (const name of await readdir(this.#homes).catch(() => [])) {
      const folder = join(this.#homes, name);
      // Another worker may be removing the same folder.
      const usedAt = (await stat(folder).catch(() => undefined))?.mtimeMs ?? now;
      if (now - usedAt > KEEP_HOMES_MS) await removeFolder(folder).catch(() => {});
    }
  }

  #access(): ReturnType<SharedOptions["access"]> {
    const { settings, checkout, musterUrl } = this.options;
    const absolute = (path: string): string =>
      /^~(\/|$)/.test(path) ? resolve(this.#user.home, `.${path.slice(1)}`) : resolve(checkout.root, path);
    const muster = addressOf(musterUrl?.() ?? "");
    return {
      read: settings.read.map(absolute),
      write: settings.write.map(absolute),
      network: [...(muster ? [muster] : []), ...settings.network],
    };
  }

  /** Returns why a command cannot run in the sandbox, or undefined if it can. */
  async #tryCommand(): Promise<string | undefined> {
    const env = { PATH: this.options.env.PATH, HOME: this.#user.home };
    const scratch = scratchFolder();
    const command = ["/bin/sh", "-c", ":"];
    const sandbox = new JobSandboxes(this.#shared, scratch.path, () => {}).open({ home: "trial", command, env });
    try {
      const [program = "", ...args] = sandbox.wrap(command);
      const { code, stderr } = await runProcess(program, args, { cwd: sandbox.home, env, timeout: TRIAL_TIMEOUT_MS });
      return code === 0 ? undefined : stderr.trim().replace(/\s+/g, " ").replace(/\.$/, "") || "a trial did not finish";
    } finally {
      await sandbox.close();
      await scratch.remove();
    }
  }
}

function unavailable(cause: string, advice: string): Refusal {
  return new Refusal("unavailable", `The sandbox does not work here (${cause}): ${advice}. ${WITHOUT_SANDBOX}`);
}
