/** The programs that the sandbox needs on Linux. These are real paths, because socat starts before any link exists inside. */
export interface SandboxTools {
  readonly bwrap: string;
  readonly socat: string;
  /** The folders of the shared libraries that were downloaded with these programs. */
  readonly libraries: readonly string[];
}

export interface Link {
  readonly path: string;
  readonly target: string;
}

/** What the launcher reads from its policy file. Every path is absolute, and has no symbolic link in it. */
export interface Policy {
  /** Undefined on macOS, where the system has all that is needed. */
  readonly tools: SandboxTools | undefined;
  readonly read: readonly string[];
  readonly write: readonly string[];
  /** These stay hidden although they are below an allowed folder. An allowed path below one of them is visible again. */
  readonly hidden: readonly string[];
  /** The symbolic links that lead to allowed paths. Those in hidden folders are created again inside. */
  readonly links: readonly Link[];
  /** Each entry is `host` or `host:port`. */
  readonly network: readonly string[];
  /** Variables that are set inside. */
  readonly env: Readonly<Record<string, string>>;
  /** Variables that name a folder of the user's. They are unset inside, unless their folder is writable there. */
  readonly folderVariables: readonly string[];
  /** The launcher appends a line for each connection that was refused. */
  readonly denialsFile: string;
}
