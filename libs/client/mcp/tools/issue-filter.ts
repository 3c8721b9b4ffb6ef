import { argumentsOf, flag, text, textOrNumber } from "../arguments.js";

export const issueFilter = argumentsOf({
  status: text,
  type: text,
  priority: textOrNumber,
  assignee: text,
  label: text,
  q: text,
  ready: flag,
});
