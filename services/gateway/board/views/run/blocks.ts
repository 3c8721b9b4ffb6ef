import type { TranscriptEntry } from "../../../../../libs/contracts/index.js";

/** An entry as it is shown: joined with those that continue it, and with its result if it is a tool call. */
export interface Block extends TranscriptEntry {
  readonly result?: string;
}

/** Adds entries to a transcript's blocks. A block that does not change stays the same object, and is not drawn again. */
export function withEntries(before: readonly Block[], entries: readonly TranscriptEntry[]): Block[] {
  const blocks = [...before];
  for (const entry of entries) {
    const { kind, source, tool_id, text } = entry;
    const last = blocks.at(-1);
    const at = kind === "tool_result" ? blocks.findLastIndex((it) => isToolCall(it, source, tool_id)) : -1;
    const call = blocks[at];
    if (call) {
      blocks[at] = { ...call, result: (call.result ?? "") + text, is_error: call.is_error || entry.is_error };
    } else if ((kind === "text" || kind === "output") && last?.kind === kind && last.source === source) {
      blocks[blocks.length - 1] = { ...last, text: last.text + text };
    } else {
      blocks.push(entry);
    }
  }
  return blocks;
}

function isToolCall(block: Block, source: string, id: string): boolean {
  return block.kind === "tool_call" && block.source === source && block.tool_id === id;
}

/** Returns the part of a tool's input that says most in one line, such as its command or its file. */
export function summarizeInput(input: string): string {
  try {
    const { command, cmd, file_path, path, pattern, query } = JSON.parse(input);
    const main = [command, cmd, file_path, pattern, path, query].flat().filter((it) => typeof it === "string");
    return main.length > 0 ? main.join(" ") : input;
  } catch {
    return input;
  }
}
