import { shellWord } from "../../../../common/text/shell-quote.js";
import { thisProgram } from "../this-program.js";

/** How a client runs one of Muster's commands. */
export interface Launch {
  readonly command: string;
  readonly args: readonly string[];
}

/** Needs nothing on `PATH`, and names this machine's paths, so it must not be committed. */
export function localLaunch(args: readonly string[], home: string): Launch {
  const [node, script] = thisProgram();
  return { command: node, args: [script, ...args, "--home", home] };
}

/**
 * The same on every machine. Git is on `PATH` where Muster may not be, and an alias in a checkout's own git
 * configuration is never committed, yet holds in every subfolder and worktree.
 */
export function sharedLaunch(args: readonly string[], checkoutVariable?: string): Launch {
  return { command: "git", args: [...(checkoutVariable ? ["-C", checkoutVariable] : []), "muster", ...args] };
}

/** Whether a JSON configuration holds a {@link sharedLaunch}, as a list of arguments or as a line. */
export function holdsSharedLaunch(text: string): boolean {
  return /"muster",\s*"mcp",\s*"--profile"|"git muster mcp prime /.test(text);
}

/** The value of the git alias `muster`. Git runs it with `sh` on every system. */
export function gitAlias(home: string): string {
  return `!MUSTER_HOME=${shellWord(home)} exec ${thisProgram().map(shellWord).join(" ")}`;
}

/** A launch as one line for a shell, which is how hooks take it. */
export function commandLine({ command, args }: Launch): string {
  const word =
    process.platform === "win32" ? (text: string): string => (/\s/.test(text) ? `"${text}"` : text) : shellWord;
  return [command, ...args].map(word).join(" ");
}
