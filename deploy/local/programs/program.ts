/** A program that Muster needs, and the ways to get it. */
export interface Program {
  /** The display name. */
  readonly title: string;
  /** The prefix of its folders in the cache. */
  readonly key: string;
  /** These must all be in one folder. The first one is run with `versionFlag`. */
  readonly executables: readonly [string, ...string[]];
  readonly versionFlag: string;
  accepts(major: number, minor: number): boolean;
  /** Folders outside `PATH` where packages install it. A pattern may have one `*`. */
  readonly defaultFolders: readonly string[];
  /** Its package, by package manager. */
  readonly packages: Readonly<Partial<Record<PackageManager, string>>> & { readonly conda: string };
}

export type PackageManager = "apt-get" | "dnf" | "apk" | "pacman" | "brew" | "conda";

export interface Installation {
  /** Holds the executables. */
  readonly folder: string;
  readonly version: string;
  /** The environment to run it with. It has none of Muster's variables, because those may hold secrets. */
  readonly env: NodeJS.ProcessEnv;
}

export interface Account {
  readonly uid: number;
  readonly gid: number;
}
