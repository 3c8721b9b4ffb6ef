import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Git } from "../../../libs/checkout/git/git.js";
import type { Repository } from "../../../libs/checkout/git/repository.js";
import { findOnPath } from "../../../libs/common/files/find-on-path.js";
import { removeFolder } from "../../../libs/common/files/remove-folder.js";
import { withUserGitDir } from "./filters.js";
import { tryLock } from "./locks.js";
import { readRegularFile } from "./paths.js";
import { type Config, pickConfig, readConfig, UNATTENDED, type UserCheckout } from "./user-checkout.js";

/** The user's settings that decide what a file looks like on disk, and how two versions of it merge. */
const FILE_SETTINGS =
  /^(core\.(autocrlf|eol|excludesfile|attributesfile)$|filter\.|merge\.|lfs\.fetch(in|ex)clude$|user\.(name|email)$)/;

/** The user's settings for reaching a remote and for signing a commit. They may hold secrets. */
const ACCESS_SETTINGS =
  /^((user|author|committer|gpg|credential|http|url|protocol|ssh|transfer)\.|commit\.gpgsign$|push\.(pushoption|gpgsign)$|core\.(sshcommand|askpass|gitproxy)$|lfs\.(?!storage$)|remote\..*\.(\w*url|proxy\w*|uploadpack|receivepack)$)/;

/** These override the user's global settings, which could hide a file or a change from the worker. */
const FIXED_SETTINGS = [
  ...UNATTENDED,
  ...["core.bare", "core.sparseCheckout", "core.splitIndex", "core.untrackedCache", "core.ignoreStat"].map(
    (key) => `${key}=false`,
  ),
  ...["core.safecrlf=false", "core.trustctime=true", "core.checkStat=default", "submodule.recurse=false"],
  ...["core.logAllRefUpdates=false", "checkout.workers=0", "lfs.storage=lfs", "lfs.allowincompletepush=false"],
];

const LFS_FILTER: Config = [
  ["filter.lfs.process", "git-lfs filter-process"],
  ["filter.lfs.required", "true"],
];

/** The access settings are read again after this long, since a token in them may be renewed. */
const ACCESS_CACHE_MS = 5_000;

const MAX_PACKS = 50;
/** Of the loose objects in one of git's 256 folders. */
const MAX_LOOSE_OBJECTS = 25;

/** Where git finds a working folder's files, its index and the objects that are made from those files. */
export interface WorkTree {
  readonly path: string;
  readonly index: string;
  readonly objects: string;
}

/**
 * The worker's own bare copy of a remote, which holds only what is published there. Every run borrows its objects, so
 * a run copies no history and never sees the user's stash or unpushed commits.
 */
export class Mirror {
  readonly objectsDir: string;
  readonly hasLfs: boolean;
  /** The user's settings for files. They hold no secrets. */
  readonly fileConfig: Config;
  #access: { readonly readAt: number; readonly env: Promise<NodeJS.ProcessEnv> } | undefined;

  private constructor(
    readonly path: string,
    readonly user: UserCheckout,
  ) {
    this.objectsDir = join(path, "objects");
    this.hasLfs = findOnPath("git-lfs", user.git.env) !== undefined;
    this.fileConfig = [
      ...(this.hasLfs ? LFS_FILTER : []),
      ...withUserGitDir(pickConfig(user.config, FILE_SETTINGS), user),
    ];
  }

  /** @param fill Fills a new mirror before any other worker can see it. */
  static async open(path: string, user: UserCheckout, fill: (mirror: Mirror) => Promise<void>): Promise<Mirror> {
    if (!existsSync(path)) {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      const draft = mkdtempSync(`${path}.`);
      try {
        await user.git.run(["init", "--quiet", "--bare", "--template=", `--object-format=${user.objectFormat}`, draft]);
        mkdirSync(join(draft, "info"));
        await fill(new Mirror(draft, user));
        if (!existsSync(path)) renameSync(draft, path);
      } finally {
        await removeFolder(draft);
      }
    }
    for (const file of ["info/attributes", "info/exclude"])
      writeFileSync(join(path, file), readRegularFile(join(user.commonDir, file)));
    return new Mirror(path, user);
  }

  /** Creates a folder for one run's objects, which borrows the mirror's, or another run folder's. */
  createObjects(objectsDir: string, borrowed = this.objectsDir): void {
    mkdirSync(join(objectsDir, "info"), { recursive: true });
    writeFileSync(join(objectsDir, "info/alternates"), `${borrowed}\n`);
  }

  /**
   * For reading, merging and reviewing commits. Git runs in the user's checkout, so attributes and merge drivers are
   * the user's and not the agent's.
   */
  repository(objectsDir = this.objectsDir): Repository {
    const workTree = this.#inUserCheckout(objectsDir);
    const git = this.#git(workTree, this.user.environments.models, this.fileConfig);
    return { ...this.user, git, commonDir: this.path, objectsDir, indexFile: workTree.index };
  }

  /** For reading and writing a working folder's files. It has no credentials, and Git LFS has no server to call. */
  gitIn(workTree: WorkTree, filters: Config): Git {
    const config: Config = [...this.fileConfig, ...filters, ["lfs.url", `file://${this.path}`]];
    return this.#git(workTree, this.user.environments.commands, config);
  }

  /** For fetching, pushing and signing. */
  async gitWithCredentials(objectsDir = this.objectsDir): Promise<Git> {
    if (!this.#access || Date.now() > this.#access.readAt + ACCESS_CACHE_MS)
      this.#access = { readAt: Date.now(), env: this.#readAccess() };
    return this.#git(this.#inUserCheckout(objectsDir), await this.#access.env, pickConfig(this.fileConfig, /^lfs\./));
  }

  /** Returns the worker's environment, with those of the user's access settings that the mirror does not inherit. */
  async #readAccess(): Promise<NodeJS.ProcessEnv> {
    const { git } = this.user;
    const own = this.#git(this.#inUserCheckout(this.objectsDir), git.env, []);
    const [wanted, inherited] = await Promise.all([readConfig(git), readConfig(own)]);
    // A setting that the mirror inherits must not be repeated: git would send an `http.extraHeader` twice.
    const isInherited = ([key, value]: Config[number]): boolean =>
      inherited.some((entry) => entry[0] === key && entry[1] === value);
    const env = { ...git.env };
    let count = Number(env.GIT_CONFIG_COUNT ?? 0);
    // They go into the environment, because any user of the machine can read a command line.
    for (const [key, value] of pickConfig(wanted, ACCESS_SETTINGS).filter((entry) => !isInherited(entry))) {
      env[`GIT_CONFIG_KEY_${count}`] = key;
      env[`GIT_CONFIG_VALUE_${count++}`] = value;
    }
    return { ...env, GIT_CONFIG_COUNT: String(count) };
  }

  /** Copies a commit from a run's objects, just before it is published. */
  async addCommit(from: Repository, commit: string, parent: string): Promise<void> {
    const args = ["pack-objects", "--quiet", "--revs", "--stdout"];
    const { stdout } = await from.git.run(args, { input: `${commit}\n^${parent}\n` });
    await this.repository().git.run(["unpack-objects", "-q"], { input: stdout });
  }

  /** Merges small packs and loose objects once there are many. It deletes no object, since a run may need any of them. */
  async compact(): Promise<void> {
    const count = (folder: string): number =>
      existsSync(join(this.objectsDir, folder)) ? readdirSync(join(this.objectsDir, folder)).length : 0;
    if (count("pack") / 2 <= MAX_PACKS && count("17") <= MAX_LOOSE_OBJECTS) return;
    const unlock = tryLock(join(dirname(this.path), ".locks"), basename(this.path));
    if (!unlock) return;
    const args = ["repack", "--quiet", "-d", "--geometric=2", "--no-write-bitmap-index"];
    await this.repository().git.run(args).finally(unlock);
  }

  /** The path for the mirror of another repository, such as a submodule. */
  siblingFor(url: string): string {
    return join(dirname(this.path), `${createHash("sha256").update(url).digest("hex").slice(0, 20)}.git`);
  }

  #inUserCheckout(objects: string): WorkTree {
    return { path: this.user.root, index: join(this.path, "no-index"), objects };
  }

  #git({ path, index, objects }: WorkTree, env: NodeJS.ProcessEnv, config: Config): Git {
    const location = { GIT_DIR: this.path, GIT_WORK_TREE: path, GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: objects };
    const settings = [...config.map(([key, value]) => `${key}=${value}`), ...FIXED_SETTINGS];
    return new Git(path, { ...env, ...location, GIT_TERMINAL_PROMPT: "0" }, settings);
  }
}
