import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findOnPath } from "../../../libs/common/files/find-on-path.js";
import type { PackageManager, Program } from "./program.js";
import { runOrThrow } from "./run-program.js";

/** A way to get a program without root, and without installing anything on the system. */
export interface PackageSource {
  readonly title: string;
  /** @param scratch A folder that is removed afterwards. */
  unpack(root: string, scratch: string, signal: AbortSignal | undefined): Promise<void>;
}

const INSTALL_COMMANDS: Readonly<Record<Exclude<PackageManager, "conda">, string>> = {
  "apt-get": "sudo apt-get install",
  dnf: "sudo dnf install",
  apk: "sudo apk add",
  pacman: "sudo pacman -S",
  brew: "brew install",
};

/** The sources that this machine has for a program, the preferred first. */
export function packageSources({ packages }: Program, env: NodeJS.ProcessEnv): PackageSource[] {
  const conda = ["micromamba", "mamba", "conda"].map((name) => findOnPath(name, env)).find(Boolean);
  const debian = findOnPath("apt-get", env) && findOnPath("dpkg", env) && packages["apt-get"];
  return [...(debian ? [aptSource(debian, env)] : []), ...(conda ? [condaSource(conda, packages.conda, env)] : [])];
}

/** The one command that installs a program on this system. */
export function installCommand({ packages }: Program, env: NodeJS.ProcessEnv): string {
  for (const [manager, command] of Object.entries(INSTALL_COMMANDS)) {
    const name = packages[manager as PackageManager];
    if (!name || !findOnPath(manager, env)) continue;
    return `${process.getuid?.() === 0 ? command.replace("sudo ", "") : command} ${name}`;
  }
  return `conda install -c conda-forge ${packages.conda}`;
}

function aptSource(name: string, env: NodeJS.ProcessEnv): PackageSource {
  return {
    title: "the system's packages",
    async unpack(root, scratch, signal) {
      const [lists, archives] = [join(scratch, "lists"), join(scratch, "archives")];
      for (const folder of [lists, archives]) mkdirSync(join(folder, "partial"), { recursive: true });
      const state = [`Dir::State::Lists=${lists}`, `Dir::Cache=${scratch}`, `Dir::Cache::Archives=${archives}`];
      const settings = [...state, "Debug::NoLocking=true", "Acquire::Languages=none"].flatMap((value) => ["-o", value]);
      // apt's post-update hooks would clean and refresh the system's own caches, so they are switched off.
      const hookless = join(scratch, "apt.conf");
      writeFileSync(hookless, "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n");
      const options = { env: { ...env, LC_ALL: "C" }, cwd: scratch, signal };
      const apt = (program: string, ...args: string[]): Promise<string> =>
        runOrThrow(program, ["-c", hookless, ...settings, ...args], options);

      // One broken apt source fails the whole update, but the others may still have the package.
      await apt("apt-get", "update").catch(() => signal?.throwIfAborted());
      // A name like `postgresql` only points at the package of the current version.
      const versioned = /Depends: (\S+-\d+)$/m.exec(await apt("apt-cache", "depends", name))?.[1];
      const wanted = versioned?.startsWith(name) ? versioned : name;
      // Unlike `apt-get download`, this also brings the libraries that the system lacks.
      await apt("apt-get", "install", "--download-only", "--reinstall", "--no-install-recommends", "--yes", wanted);
      for (const file of readdirSync(archives).filter((entry) => entry.endsWith(".deb"))) {
        await runOrThrow("dpkg", ["-x", join(archives, file), root], options);
      }
    },
  };
}

/** @param names One package, or several with spaces between them. */
function condaSource(client: string, names: string, env: NodeJS.ProcessEnv): PackageSource {
  return {
    title: "conda-forge",
    async unpack(root, scratch, signal) {
      const args = [
        "create",
        "--yes",
        "--prefix",
        root,
        "--override-channels",
        "-c",
        "conda-forge",
        ...names.split(" "),
      ];
      await runOrThrow(client, args, { env: { ...env, CONDA_PKGS_DIRS: join(scratch, "packages") }, signal });
    },
  };
}
