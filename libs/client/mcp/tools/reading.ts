import { count, text } from "../arguments.js";
import { defineTool } from "../tool.js";
import { issueFilter } from "./issue-filter.js";

export const listIssues = defineTool({
  name: "list_issues",
  description:
    "List issues. filter.status: open, in_progress or closed; filter.q: part of an id or title. " +
    "order: priority, updated, newest or oldest. " +
    "Any read takes ref (an answer's ref, a time or a tag) to see the past.",
  effect: "reads",
  input: { filter: issueFilter, order: text, limit: count, page_token: text },
  rpc: (request) => ({ path: "TrackerService/ListIssues", request }),
});

export const getIssue = defineTool({
  name: "get_issue",
  description: "One issue in full. " + "For older history, pass its history_page_token as page_token.",
  effect: "reads",
  input: { id: text, page_token: text },
  required: ["id"],
  rpc: ({ page_token, ...request }) =>
    page_token
      ? { path: "TrackerService/ListHistory", request: { ...request, page_token } }
      : { path: "TrackerService/GetIssue", request },
});

export const searchIssues = defineTool({
  name: "search_issues",
  description: "Find issues, closed ones too, by the words q in titles, texts and comments.",
  effect: "reads",
  input: { q: text, filter: issueFilter, limit: count, page_token: text },
  required: ["q"],
  rpc: (request) => ({ path: "TrackerService/SearchIssues", request }),
});

export const listMilestones = defineTool({
  name: "list_milestones",
  description: "Progress of each milestone (label milestone:<name>).",
  effect: "reads",
  input: {},
  rpc: (request) => ({ path: "TrackerService/ListMilestones", request }),
});
