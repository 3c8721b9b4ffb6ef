/** A program that Muster needs, and the ways to get it. */
export interface Program {
  /** As people call it. */
  readonly title: string;
  /** Its folders in the cache start with this. */
  readonly key: string;
  /** These must lie side by side. The first is asked for its version. */
  readonly executables: readonly [string, ...string[]];
  readonly versionFlag: string;
  accepts(major: number, minor: number): boolean;
  /** Folders off `PATH` where packages put it. One `*` stands for any name. */
  readonly defaultFolders: readonly string[];
  /** Its package, by package manager. */
  readonly packages: Readonly<Partial<Record<PackageManager, string>>> & { readonly conda: string };
}

export type PackageManager = "apt-get" | "dnf" | "apk" | "pacman" | "brew" | "conda";

export interface Installation {
  /** Holds the executables. */
  readonly folder: string;
  readonly version: string;
  /** The variables to run it with. None of Muster's are among them, since those may hold secrets. */
  readonly env: NodeJS.ProcessEnv;
}

export interface Account {
  readonly uid: number;
  readonly gid: number;
}
