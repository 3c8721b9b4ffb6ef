import { shellWord } from "../../../../common/text/shell-quote.js";
import { thisProgram } from "../this-program.js";

/** How a client runs one of Muster's commands. */
export interface Launch {
  readonly command: string;
  readonly args: readonly string[];
}

/** Returns a command that works without `PATH`. It contains this machine's paths, so it must not be committed. */
export function localLaunch(args: readonly string[], home: string): Launch {
  const [node, script] = thisProgram();
  return { command: node, args: [script, ...args, "--home", home] };
}

/**
 * Returns a command that is the same on every machine. It runs a git alias, because git is on `PATH` where Muster may
 * not be, and a local alias is never committed but works in every subfolder and worktree.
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

/** Formats a command as one shell line, which is the form that hooks take. */
export function commandLine({ command, args }: Launch): string {
  const word =
    process.platform === "win32" ? (text: string): string => (/\s/.test(text) ? `"${text}"` : text) : shellWord;
  return [command, ...args].map(word).join(" ");
}
