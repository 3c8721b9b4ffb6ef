import { z } from "zod";
import { argumentsOf, flag, text, textOrNumber, texts } from "../arguments.js";

export const issueFilter = argumentsOf({
  status: text,
  type: text,
  priority: textOrNumber,
  assignee: text,
  label: text,
  q: text,
  ready: flag,
  labels: texts,
  priorities: z.array(textOrNumber, "a list of priorities"),
  statuses: texts,
  parent: text,
  unassigned: flag,
  updated_since: text,
  words: text,
});
