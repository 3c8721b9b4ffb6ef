import { oneLine, safeJson } from "./sanitize.js";
import { type Style, styleFor } from "./style.js";

/** The reader of stdout has exited, as `head` does. This is not a failure. */
export class OutputClosed extends Error {
  override readonly name = "OutputClosed";
}

export interface Terminal {
  /** For stdout. */
  readonly style: Style;
  readonly isInteractive: boolean;
  /** Writes to stdout without sanitizing, and waits until the write is done. */
  write(text: string): Promise<void>;
  /** Writes a JSON value to stdout: on one line in a pipe, indented on a terminal. */
  writeJson(value: unknown): Promise<void>;
  /** Each of these writes one sanitized line to stderr. */
  note(message: string): void;
  warn(message: string): void;
  fail(message: string): void;
}

export function openTerminal(env: NodeJS.ProcessEnv): Terminal {
  const { stdout } = process;
  // A failed write is reported through its callback.
  if (!stdout.listeners("error").includes(ignore)) stdout.on("error", ignore);
  const write = (text: string): Promise<void> =>
    new Promise((resolve, reject) => {
      stdout.write(text, (error?: NodeJS.ErrnoException | null) => {
        if (!error) resolve();
        else reject(error.code === "EPIPE" ? new OutputClosed() : error);
      });
    });
  const tell = (label: (style: Style) => string, message: string): void => {
    process.stderr.write(`${label(styleFor(process.stderr, env))}${oneLine(message)}\n`, ignore);
  };
  return {
    style: styleFor(stdout, env),
    isInteractive: Boolean(stdout.isTTY),
    write,
    writeJson: (value) => write(`${safeJson(value, stdout.isTTY ? 2 : undefined)}\n`),
    note: (message) => tell(() => "", message),
    warn: (message) => tell(({ yellow }) => yellow("warning: "), message),
    fail: (message) => tell(({ red }) => red("error: "), message),
  };
}

function ignore(): void {}
