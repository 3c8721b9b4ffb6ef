import { readFileSync, realpathSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import * as z from "zod";
import { Git } from "../../git/git.js";
import type { ActiveTurn } from "../turn.js";

const PAGE_CHARACTERS = 30_000;

const path = z.string().describe("From the root of the repository.");
const from_line = z.number().optional().describe("Where to go on, after an answer that was cut.");

const INPUTS = {
  read_file: z.object({ path, from_line }).describe("Read a file of the repository, with line numbers."),
  list_files: z
    .object({ path: path.optional(), from_line })
    .describe("List the files of the repository, or of one folder."),
  search: z
    .object({ pattern: z.string(), path: path.optional(), from_line })
    .describe("Find the lines that match an extended regular expression."),
};

/** Returns the read-only tools for restricted roles. Codex's own way to read files is its shell, which is off. */
export function readingTools(): object[] {
  return Object.entries(INPUTS).map(([name, input]) => {
    const { $schema: _dialect, description, ...inputSchema } = z.toJSONSchema(input);
    return { type: "function", name, description, inputSchema };
  });
}

const callSchema = z.object({ tool: z.string(), arguments: z.looseObject({ from_line }) });

/** Answers the app server's `item/tool/call`. */
export async function callReadingTool(params: unknown, turn: Pick<ActiveTurn, "cwd" | "env">): Promise<object> {
  const answer = (success: boolean, text: string): object => ({ success, contentItems: [{ type: "inputText", text }] });
  try {
    const { tool, arguments: input } = callSchema.parse(params);
    return answer(true, page(await linesOf(tool, input, turn), input.from_line ?? 1));
  } catch (error) {
    return answer(false, (error as Error).message);
  }
}

async function linesOf(tool: string, input: unknown, { cwd, env }: Pick<ActiveTurn, "cwd" | "env">): Promise<string[]> {
  if (tool === "read_file") {
    const lines = readFileSync(inside(cwd, INPUTS.read_file.parse(input).path), "utf8").split("\n");
    return lines.map((line, index) => `${index + 1}\t${line}`);
  }
  const folder = `:(literal)${inside(cwd, INPUTS.list_files.parse(input).path ?? ".")}`;
  // Ignored files are included, so that a change cannot hide a file from its reviewer.
  const args =
    tool === "search"
      ? ["grep", "--untracked", "--no-exclude-standard", "--no-color", "-nIE", "-e", INPUTS.search.parse(input).pattern]
      : ["ls-files", "--cached", "--others"];
  const { stdout } = await new Git(cwd, env).run([...args, "--", folder], { allow: [1] });
  return stdout.toString().split("\n");
}

/** Returns the real path, and throws if a symbolic link or `..` leads out of the folder or into `.git`. */
function inside(folder: string, path: string): string {
  const real = realpathSync(resolve(folder, path));
  const [first] = relative(realpathSync(folder), real).split(sep);
  if (first === ".." || first === ".git") throw new Error(`${path} is outside the repository's files.`);
  return real;
}

function page(lines: readonly string[], from: number): string {
  let text = "";
  for (let index = Math.max(0, Math.floor(from) - 1); index < lines.length; index++) {
    if (text.length >= PAGE_CHARACTERS) return `${text}[There is more: pass from_line ${index + 1}.]`;
    const line = lines[index] ?? "";
    text += `${line.length > PAGE_CHARACTERS ? `${line.slice(0, PAGE_CHARACTERS).toWellFormed()}[cut]` : line}\n`;
  }
  return text;
}
