import { join } from "node:path";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { inHome } from "../home/layout.js";
import { readIfPresent } from "../home/private-file.js";
import type { Account, Program } from "../programs/program.js";
import { runOrThrow } from "../programs/run-program.js";

const OLDEST_MAJOR = 14;

/** The PostgreSQL that a home needs: a cluster can be opened only by the major version that made it. */
export function postgresProgram(home: string): Program {
  const made = readIfPresent(join(inHome(home, "postgres"), "data", "PG_VERSION"))?.trim();
  const named = (name: string, separator: string): string => (made ? `${name}${separator}${made}` : name);
  return {
    title: named("PostgreSQL", " "),
    key: "postgresql",
    executables: ["postgres", "initdb"],
    versionFlag: "--version",
    accepts: (major) => (made ? major === Number(made) : major >= OLDEST_MAJOR),
    defaultFolders: [
      "/usr/lib/postgresql/*/bin",
      "/usr/pgsql-*/bin",
      "/usr/libexec/postgresql*",
      "/usr/local/pgsql/bin",
      "/opt/homebrew/opt/postgresql*/bin",
      "/usr/local/opt/postgresql*/bin",
      "/Applications/Postgres.app/Contents/Versions/*/bin",
    ],
    packages: {
      "apt-get": named("postgresql", "-"),
      dnf: "postgresql-server postgresql-contrib",
      apk: `${named("postgresql", "")} ${named("postgresql", "")}-contrib`,
      pacman: "postgresql",
      brew: named("postgresql", "@"),
      conda: named("postgresql", "="),
    },
  };
}

/** PostgreSQL refuses to run as root, so for root this returns another user. Otherwise it returns undefined. */
export async function postgresAccount(): Promise<Account | undefined> {
  if (process.getuid?.() !== 0) return undefined;
  for (const name of ["postgres", "nobody"]) {
    const id = async (flag: string): Promise<number> =>
      Number(await runOrThrow("id", [flag, name], { env: { PATH: "/usr/bin:/bin" } }).catch(() => "0"));
    const [uid, gid] = await Promise.all([id("-u"), id("-g")]);
    if (uid > 0) return { uid, gid };
  }
  const message =
    'PostgreSQL does not run as root, and there is no user "postgres" or "nobody": add one, or run Muster as another user.';
  throw new Refusal("unavailable", message);
}
