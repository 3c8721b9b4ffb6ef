import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createWriteStream, type WriteStream } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import { eventually, PATIENCE_MS } from "./patience.js";

export interface ReplicaOptions {
  readonly name: string;
  readonly command: readonly string[];
  readonly cwd?: string;
  readonly env: NodeJS.ProcessEnv;
  readonly logFile: string;
  /** Returns the process's address, if this line of its output says that it is up. */
  addressIn(line: string): string | undefined;
  /** Hears of an end that no fault explains. */
  onCrash(description: string): void;
}

const RESTART_PAUSE_MS = 300;

/** One `muster serve` or `muster worker` process, which is started again whenever it ends, as a pod is. */
export class Replica {
  readonly #options: ReplicaOptions;
  readonly #log: WriteStream;
  readonly #supervision: Promise<void>;
  #child: ChildProcess | undefined;
  #sent: NodeJS.Signals | undefined;
  #stopped = false;
  #starts = 0;
  /** Undefined unless it is up. */
  url: string | undefined;

  constructor(options: ReplicaOptions) {
    this.#options = options;
    this.#log = createWriteStream(options.logFile);
    this.#supervision = this.#supervise();
  }

  async ready(): Promise<void> {
    if (!(await eventually(() => this.url !== undefined))) throw new Error(`${this.#options.name} did not start`);
  }

  /** Like `ready`, for before the first fault, when nothing explains a start that fails. */
  async started(): Promise<void> {
    await eventually(() => this.url !== undefined || this.#starts > 3);
    if (!this.url) throw new Error(`${this.#options.name} did not start: see ${this.#options.logFile}`);
  }

  /** Ends the process, and waits for the next one. */
  async restart(signal: "SIGKILL" | "SIGTERM"): Promise<void> {
    await this.ready();
    const child = this.#child as ChildProcess;
    const impatience = setTimeout(() => child.kill("SIGKILL"), PATIENCE_MS);
    this.#sent = signal;
    child.kill(signal);
    await once(child, "close");
    clearTimeout(impatience);
    await this.ready();
  }

  async pause(ms: number): Promise<void> {
    const child = this.#child;
    child?.kill("SIGSTOP");
    await delay(ms);
    child?.kill("SIGCONT");
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#child?.kill("SIGKILL");
    await this.#supervision;
    await once(this.#log.end(), "close");
  }

  async #supervise(): Promise<void> {
    const { name, command, cwd, env, addressIn, onCrash } = this.#options;
    while (!this.#stopped) {
      this.#starts += 1;
      const child = spawn(command[0], command.slice(1), { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
      const takeAlong = (): void => void child.kill("SIGKILL");
      process.once("exit", takeAlong);
      [this.#child, this.#sent] = [child, undefined];
      for (const output of [child.stdout, child.stderr]) {
        createInterface(output).on("line", (line) => {
          this.#log.write(`${line}\n`);
          this.url ??= addressIn(line);
        });
      }
      const [code, signal] = await once(child, "close");
      process.off("exit", takeAlong);
      const wasUp = this.url !== undefined;
      this.url = undefined;

      const asAsked = this.#sent === "SIGKILL" || (this.#sent === "SIGTERM" && code === 0);
      if (asAsked || this.#stopped) continue;
      // A start fails by design while PostgreSQL or NATS is down.
      if (wasUp) onCrash(`${name} ended with ${code ?? signal}${this.#sent ? " while it drained" : " by itself"}`);
      await delay(RESTART_PAUSE_MS);
    }
  }
}
