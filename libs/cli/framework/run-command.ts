import { Refusal } from "../../contracts/refusal.js";
import { OutputClosed, openTerminal, type Terminal } from "../terminal/terminal.js";
import type { Command } from "./command.js";
import { createInvocation } from "./invocation.js";
import { parseCommandLine } from "./parse-command-line.js";
import { UsageError } from "./usage-error.js";

export const EXIT = { done: 0, refused: 1, wrongUsage: 2, noServer: 3 } as const;

/** Runs the command in `argv` (the words after `muster`), and returns its exit code. It never throws. */
export async function runCommand(argv: readonly string[], commands: readonly Command[]): Promise<number> {
  const terminal = openTerminal(process.env);
  // A command line that fails to parse still gets its error as JSON if it has `--json`.
  let json = argv.slice(0, argv.includes("--") ? argv.indexOf("--") : undefined).includes("--json");
  try {
    const line = parseCommandLine(argv, commands);
    if (line.kind !== "run") {
      await (json ? terminal.writeJson({ [line.kind]: line.text.trimEnd() }) : terminal.write(line.text));
      return EXIT.done;
    }
    json = line.json;
    const handler = await line.command.load();
    const result = await handler(createInvocation({ ...line, options: line.options as never }));
    if (result) await (json ? terminal.writeJson(result.value) : terminal.write(result.text(terminal.style)));
    return result?.exitCode ?? EXIT.done;
  } catch (error) {
    return error instanceof OutputClosed ? EXIT.done : reportFailure(error, terminal, json);
  }
}

async function reportFailure(error: unknown, terminal: Terminal, json: boolean): Promise<number> {
  const { reason, message } =
    error instanceof Refusal ? error : new Refusal("internal", error instanceof Error ? error.message : String(error));
  if (json) await terminal.writeJson({ error: { reason, message } }).catch(() => terminal.fail(message));
  else terminal.fail(message);
  if (error instanceof UsageError) return EXIT.wrongUsage;
  return reason === "unavailable" ? EXIT.noServer : EXIT.refused;
}
