import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../../common/files/replace-file.js";

/** Identifies a saved lease. A command finds the lease again only if all of these match. */
interface LeaseHolder {
  readonly server: string;
  /** Two accounts in one folder must not use each other's leases. */
  readonly token: string;
  readonly repository: string;
  readonly actor: string;
  readonly folder: string;
  readonly issue: string;
}

const digest = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 32);

/**
 * One holder's lease on one issue, saved on disk between commands.
 *
 * Each lease has its own file, named after both the holder and the lease. So no lock is needed, and a process that
 * removes a lost lease cannot remove the newer lease that another process has just saved.
 */
export class SavedLease {
  readonly #folder: string;
  readonly #prefix: string;

  constructor(home: string, { server, token, repository, actor, folder, issue }: LeaseHolder) {
    this.#folder = join(home, "leases");
    this.#prefix = `${digest([server, token, repository.toLowerCase(), actor, folder, issue.trim()])}-`;
  }

  read(): string | undefined {
    return this.#files().flatMap((file) => unlessMissing(() => [readFileSync(file, "utf8")]))[0];
  }

  save(lease: string): void {
    const file = this.#fileOf(lease);
    const earlier = this.#files().filter((other) => other !== file);
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    for (const other of earlier) rmSync(other, { force: true });
    replaceFile(file, lease, 0o600);
  }

  remove(lease: string): void {
    rmSync(this.#fileOf(lease), { force: true });
  }

  #fileOf(lease: string): string {
    return join(this.#folder, `${this.#prefix}${digest(lease)}`);
  }

  #files(): string[] {
    return unlessMissing(() => readdirSync(this.#folder))
      .filter((name) => name.startsWith(this.#prefix))
      .map((name) => join(this.#folder, name));
  }
}

function unlessMissing(read: () => string[]): string[] {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return [];
    throw error;
  }
}
