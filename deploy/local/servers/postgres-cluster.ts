import { randomUUID } from "node:crypto";
import {
  closeSync,
  existsSync,
  lchownSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { RunOptions } from "../../../libs/common/process.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { readIfPresent } from "../home/private-file.js";
import { startStampOf } from "../home/processes.js";
import type { Account, Installation } from "../programs/program.js";
import { runOrThrow } from "../programs/run-program.js";
import type { ServerCommand } from "./private-server.js";

export const SUPERUSER = "muster";

const DRAFT_PREFIX = "draft-";

/** A PostgreSQL data directory, and the way to run programs on it. */
export class Cluster {
  readonly #folder: string;
  readonly #installation: Installation;
  readonly #account: Account | undefined;
  readonly #descriptors: number[];
  /** The path by which PostgreSQL's programs reach the folder. */
  readonly #seenAs: string;

  constructor(folder: string, installation: Installation, account: Account | undefined) {
    this.#folder = folder;
    this.#installation = installation;
    this.#account = account;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (account) chownTree(folder, account);
    // PostgreSQL's user may have no access to the parent folders. A path through an inherited descriptor skips them.
    const byDescriptor = account !== undefined && existsSync("/proc/self/fd");
    this.#descriptors = byDescriptor ? [openSync(folder, "r")] : [];
    this.#seenAs = byDescriptor ? "/proc/self/fd/3" : folder;
  }

  get exists(): boolean {
    return existsSync(join(this.#folder, "data"));
  }

  /** Creates the data directory under a temporary name, so that a crash cannot leave a partial one. */
  async create(signal: AbortSignal | undefined): Promise<void> {
    for (const name of readdirSync(this.#folder).filter((entry) => entry.startsWith(DRAFT_PREFIX))) {
      rmSync(join(this.#folder, name), { recursive: true, force: true, maxRetries: 5 });
    }
    const draft = `${DRAFT_PREFIX}${randomUUID()}`;
    const settings = [`--username=${SUPERUSER}`, "--encoding=UTF8", "--locale=C", "--auth=reject"];
    await this.#run("initdb", ["-D", join(this.#seenAs, draft), ...settings], { signal });
    writeFileSync(join(this.#folder, draft, "pg_hba.conf"), "host all all 127.0.0.1/32 scram-sha-256\n", {
      flush: true,
    });
    renameSync(join(this.#folder, draft), join(this.#folder, "data"));
  }

  /** Uses single-user mode, which needs no password. The server must not be running. */
  async setSuperuserPassword(password: string): Promise<void> {
    this.#removeStaleLock();
    const settings = ["-c", "exit_on_error=on", "-c", "log_min_error_statement=panic"];
    await this.#run("postgres", ["--single", "-D", join(this.#seenAs, "data"), ...settings, "postgres"], {
      input: `alter role ${SUPERUSER} password '${password}'\n`,
    });
  }

  serverCommand(settings: Readonly<Record<string, string | number>>): ServerCommand {
    this.#removeStaleLock();
    const flags = Object.entries(settings).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
    return this.#command("postgres", ["-D", join(this.#seenAs, "data"), ...flags]);
  }

  close(): void {
    for (const descriptor of this.#descriptors.splice(0)) closeSync(descriptor);
  }

  /** PostgreSQL will not start if any process has the pid in its lock file, even a zombie or an unrelated process. */
  #removeStaleLock(): void {
    const path = join(this.#folder, "data", "postmaster.pid");
    const text = readIfPresent(path);
    if (text === undefined) return;
    const pid = Math.abs(Number.parseInt(text, 10));
    const isOtherProgram = !(readIfPresent(`/proc/${pid}/comm`) ?? "postgres").startsWith("postgres");
    if (startStampOf(pid) === undefined || isOtherProgram) rmSync(path, { force: true });
  }

  #command(name: string, args: readonly string[]): ServerCommand {
    const { folder, env } = this.#installation;
    return { program: join(folder, name), args, env, cwd: "/", descriptors: this.#descriptors, ...this.#account };
  }

  async #run(name: string, flags: readonly string[], extra: Pick<RunOptions, "input" | "signal">): Promise<void> {
    const { program, args, ...options } = this.#command(name, flags);
    await runOrThrow(program, args, { ...options, ...extra }).catch((cause: Error) => {
      extra.signal?.throwIfAborted();
      const message = `PostgreSQL could not set up ${this.#folder} (${cause.message}): fix that, or set MUSTER_HOME to another folder.`;
      throw new Refusal("unavailable", message, {}, { cause });
    });
  }
}

/** The folder itself is changed last, so that an interrupted run is repeated at the next start. */
function chownTree(folder: string, { uid, gid }: Account): void {
  if (statSync(folder).uid === uid) return;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) chownTree(path, { uid, gid });
    else lchownSync(path, uid, gid);
  }
  lchownSync(folder, uid, gid);
}
