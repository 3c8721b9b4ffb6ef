import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import type { RefOption } from "../../options/common.js";
import { dotGraph, mermaidGraph } from "./graph-languages.js";
import { textGraph } from "./graph-text.js";

type GraphOptions = RefOption & Readonly<{ format?: string; limit?: number }>;

export async function graph(invocation: Invocation<GraphOptions>): Promise<Report> {
  const { args, client, json, repository, terminal } = invocation;
  const { format, ...options } = invocation.options;
  const answer = await client.call("TrackerService/GetGraph", { ...(await repository()), id: args[0], ...options });
  if (answer.truncated && !json) {
    terminal.warn(`Only ${answer.nodes.length} issues are drawn: raise --limit, or name an issue to draw around.`);
  }
  return report(answer, (shown, style) => {
    if (format === "mermaid") return mermaidGraph(shown);
    if (format === "dot") return dotGraph(shown);
    return shown.nodes.length === 0 ? "There is no unfinished work to draw." : textGraph(shown, style);
  });
}
