import { createHash } from "node:crypto";
import { mkdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { removeFolder } from "../../common/files/remove-folder.js";
import { type Access, Sandbox, type SandboxOptions } from "./sandbox.js";

/** What one sandbox needs beside what the settings allow. */
export interface SandboxRequest extends Access, Pick<SandboxOptions, "command" | "agent" | "env"> {
  /** Names a private home, such as `agent` or `check`. The job's sandboxes with the same name share it, across runs. */
  readonly home: string;
}

/** What all of a worker's sandboxes have in common. */
export interface SharedOptions extends Pick<SandboxOptions, "tools" | "hidden"> {
  /** Called for each sandbox, because the gateway's address can change. */
  access(): Required<{ [Kind in keyof Access]: readonly string[] }>;
}

const MAX_NOTES = 20;

/** Returns a folder name for any text. The hash keeps two texts from sharing a name. */
export function folderName(text: string): string {
  const label = text
    .replace(/[^A-Za-z0-9]+/g, "-")
    .slice(-40)
    .replace(/^-/, "");
  return `${label}_${createHash("sha256").update(text, "utf16le").digest("hex").slice(0, 10)}`;
}

/** Opens the sandboxes of one run of a job. The job's private homes are in `folder`. */
export class JobSandboxes {
  /** What has been reported through `onNote`. */
  readonly notes = new Set<string>();

  constructor(
    private readonly shared: SharedOptions,
    private readonly folder: string,
    private readonly onNote: (line: string) => void,
  ) {}

  /** The caller must close the sandbox. */
  open({ home, read = [], write = [], network = [], ...request }: SandboxRequest): Sandbox {
    const { tools, hidden } = this.shared;
    const access = this.shared.access();
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    // The folder's time says when the job's homes were last used.
    utimesSync(this.folder, new Date(), new Date());
    return new Sandbox({
      ...{ ...request, tools, hidden, onDenial: (line) => this.note(line) },
      home: join(this.folder, folderName(home)),
      read: [...access.read, ...read],
      write: [...access.write, ...write],
      network: [...access.network, ...network],
    });
  }

  /** Reports a line about the sandbox, unless this run has reported it before, or too many others. */
  note(line: string): void {
    if (this.notes.has(line) || this.notes.size >= MAX_NOTES) return;
    this.notes.add(line);
    this.onNote(line);
  }

  /** Removes the job's private homes, with the conversations in them. What remains is removed with the unused homes. */
  removeHomes(): Promise<void> {
    return removeFolder(this.folder).catch(() => {});
  }
}
