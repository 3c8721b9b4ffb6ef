export interface MarkdownLine {
  /** Counted from 1. */
  readonly number: number;
  readonly text: string;
  /** The line is in a fenced code block, where nothing is a heading or a task. */
  readonly isCode: boolean;
}

export function markdownLines(markdown: string): MarkdownLine[] {
  let fence = "";
  return markdown.split(/\r\n|[\r\n]/).map((text, index) => {
    const marker = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(text)?.[1] ?? "";
    const isCode = fence !== "" || marker !== "";
    if (fence === "") fence = marker;
    else if (marker.startsWith(fence)) fence = "";
    return { number: index + 1, text, isCode };
  });
}
