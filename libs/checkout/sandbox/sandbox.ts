import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { removeFolder } from "../../common/files/remove-folder.js";
import { type AgentName, type AgentNeeds, agentNeeds } from "./agent-needs.js";
import { explainOutput, explainViolation } from "./denials.js";
import { isWithin, isWithinAny, resolvePath, resolveRules } from "./paths.js";
import type { Policy, SandboxTools } from "./policy.js";
import { PrivateHome } from "./private-home.js";
import { commandPaths, outermostNodeModules, SYSTEM_FOLDERS, toolchainPaths } from "./toolchain.js";
import { FOLDER_VARIABLES, UserFolders } from "./user-folders.js";

/** What a sandbox allows, beside the system and the toolchain. Paths are absolute, and hosts are `host` or `host:port`. */
export interface Access {
  readonly read?: readonly string[] | undefined;
  readonly write?: readonly string[] | undefined;
  readonly network?: readonly string[] | undefined;
}

export interface SandboxOptions extends Access {
  readonly tools: SandboxTools | undefined;
  /** The folder that is HOME inside. It is created if need be, and kept. */
  readonly home: string;
  /** The environment outside, which says where the user's tools and settings are. */
  readonly env: NodeJS.ProcessEnv;
  /** Hidden even below an allowed folder, as the user's home is. */
  readonly hidden: readonly string[];
  /** Its program and the files that it names become readable. So it must come from the settings, never from an agent. */
  readonly command: readonly string[];
  /** Gives the command that program's settings, sign-in and hosts. */
  readonly agent?: AgentName | undefined;
  /** Called with the explanation of each denial, which names the setting that would allow it. */
  onDenial(explanation: string): void;
}

const NO_NEEDS: AgentNeeds = { settings: [], signIn: [], copies: {}, hosts: [] };
/** The launcher's sockets go below the temporary folder, and a socket's path is limited to 104 bytes. */
const MAX_TMPDIR_BYTES = 40;

/**
 * One policy, under which any number of commands can run. Each gets its own processes, /tmp and loopback interface.
 *
 * @example
 * const sandbox = new Sandbox({ tools, home, env, hidden, command, write: [cwd], onDenial: console.error });
 * const [program, ...args] = sandbox.wrap(command);
 * sandbox.explain((await runProcess(program, args, { cwd, env })).stderr);
 * await sandbox.close();
 */
export class Sandbox {
  /** The TMPDIR inside, which also serves to pass files to a command. `close` removes it. */
  readonly scratch: string;
  readonly #folder: string;
  readonly #user: UserFolders;
  readonly #home: PrivateHome;
  readonly #needs: AgentNeeds;
  readonly #policy: Policy;
  readonly #explained = new Set<string>();

  constructor(private readonly options: SandboxOptions) {
    const { agent, command, env, home, read = [], write = [] } = options;
    this.#user = new UserFolders(env);
    this.#home = new PrivateHome(home);
    this.#needs = agent ? agentNeeds(agent, command, env, this.#user) : NO_NEEDS;
    const excluded = options.hidden.flatMap((path) => resolvePath(path)?.real ?? []);
    const toolchain = toolchainPaths(env, this.#user.home, excluded);
    this.#fillHome([...toolchain, ...read, ...write].filter((path) => !isWithinAny(path, options.hidden)));

    const temporary = realpathSync(tmpdir());
    this.#folder = mkdtempSync(join(Buffer.byteLength(temporary) > MAX_TMPDIR_BYTES ? "/tmp" : temporary, "muster-"));
    this.scratch = join(realpathSync(this.#folder), "tmp");
    mkdirSync(this.scratch);
    this.#policy = this.#createPolicy(toolchain, temporary);
    writeFileSync(join(this.#folder, "policy.json"), JSON.stringify(this.#policy));
    writeFileSync(this.#policy.denialsFile, "");
  }

  get home(): string {
    return this.#home.path;
  }

  /** Creates a folder in the private home, such as `.gemini/tmp`, and returns its path. */
  homeFolder(place: string): string {
    return this.#home.folder(place);
  }

  /** Returns the command that runs `argv` inside. Start it with the working folder and the environment that `argv` is to have. */
  wrap(argv: readonly string[]): string[] {
    const launcher = [process.execPath, join(musterFolder(), "dist/sandbox.js"), join(this.#folder, "policy.json")];
    // NODE_OPTIONS could make the launcher load a file from the working folder, outside the sandbox.
    return ["/usr/bin/env", "-u", "NODE_OPTIONS", ...launcher, ...argv];
  }

  /** Reports the connections that were refused so far, and the denials that show in `output`. Each is reported once. */
  explain(output = ""): void {
    const violations = readFileSync(this.#policy.denialsFile, "utf8").split("\n");
    const context = { policy: this.#policy, user: this.#user, privateHome: this.home };
    for (const text of [
      ...violations.flatMap((line) => explainViolation(line) ?? []),
      ...explainOutput(output, context),
    ]) {
      if (!this.#explained.has(text)) this.options.onDenial(text);
      this.#explained.add(text);
    }
  }

  /** Call this after the last command has ended. It saves a renewed sign-in, and takes the agent's files out of the home. */
  async close(): Promise<void> {
    try {
      this.explain();
      this.#saveSignIn();
      const { settings, signIn, copies } = this.#needs;
      for (const { place } of this.#placesOf([...settings, ...signIn])) this.#home.remove(place);
      for (const place of Object.keys(copies)) this.#home.remove(place);
    } finally {
      await removeFolder(this.#folder);
    }
  }

  #createPolicy(toolchain: readonly string[], temporary: string): Policy {
    const { tools, command, env, hidden, read = [], write = [], network = [] } = this.options;
    const { settings, signIn, hosts } = this.#needs;
    const ownFiles = [process.execPath, ...musterFiles(), ...(tools ? [tools.socat, ...tools.libraries] : [])];
    const { NODE_OPTIONS } = env;
    return {
      tools,
      ...resolveRules({
        read: [...SYSTEM_FOLDERS, ...toolchain, ...ownFiles, ...commandPaths(command, env), ...settings, ...read],
        write: [this.home, this.scratch, ...signIn, ...write],
        hidden: [this.#user.home, temporary, ...hidden],
      }),
      network: [...new Set([...hosts, ...network])],
      env: { HOME: this.home, TMPDIR: this.scratch, ...(NODE_OPTIONS && { NODE_OPTIONS }) },
      folderVariables: FOLDER_VARIABLES,
      denialsFile: join(this.#folder, "denials"),
    };
  }

  /** Links each allowed path of the user's home into the private home, so that a program finds it under `~`. */
  #fillHome(allowed: readonly string[]): void {
    const { settings, signIn, copies } = this.#needs;
    // A worker that was killed may have left a renewed sign-in behind.
    this.#saveSignIn();
    for (const { place, path } of this.#placesOf([...allowed, ...settings, ...signIn])) this.#home.link(place, path);
    for (const [place, content] of Object.entries(copies)) this.#home.write(place, content);
  }

  #saveSignIn(): void {
    for (const { place, path } of this.#placesOf(this.#needs.signIn)) this.#home.writeBack(place, path);
  }

  /** Returns where paths belong in a home. It skips a missing path, and one that a link to a folder above it covers. */
  #placesOf(paths: readonly string[]): { place: string; path: string }[] {
    const linked = [...paths, ...(this.options.read ?? []), ...(this.options.write ?? [])].filter(
      (path) => this.#user.placeOf(path) !== undefined && resolvePath(path),
    );
    return paths
      .filter((path) => linked.includes(path) && !linked.some((other) => other !== path && isWithin(path, other)))
      .map((path) => ({ place: this.#user.placeOf(path) ?? "", path }));
  }
}

function musterFolder(): string {
  return dirname(createRequire(import.meta.url).resolve("muster/package.json"));
}

/** What the `muster` command needs. The rest of a clone of Muster stays hidden. */
function musterFiles(): string[] {
  const folder = musterFolder();
  const own = ["dist", "proto", "package.json", "node_modules"].map((name) => join(folder, name));
  return [...own, ...outermostNodeModules(folder)];
}
