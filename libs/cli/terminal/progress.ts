const BAR_WIDTH = 24;
const CLEAR_LINE = "\r\x1b[2K";

export interface Progress {
  /** Replaces the line. With a `share` from 0 to 1, a bar comes first. */
  show(text: string, share?: number): void;
  clear(): void;
}

/** A progress line on stderr that overwrites itself. It shows nothing unless stderr is a terminal. */
export function openProgress(): Progress {
  const write = (text: string): void => {
    if (process.stderr.isTTY) process.stderr.write(`${CLEAR_LINE}${text}`);
  };
  return {
    show: (text, share) => write(share === undefined ? text : `${bar(share)} ${text}`),
    clear: () => write(""),
  };
}

/** A bar of which `share`, from 0 to 1, is filled. */
export function bar(share: number, width = BAR_WIDTH): string {
  return "█".repeat(Math.floor(Math.min(share, 1) * width)).padEnd(width, "░");
}
