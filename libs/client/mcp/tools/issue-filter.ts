import { z } from "zod";
import { argumentsOf, flag, text, textOrNumber, texts } from "../arguments.js";

/** A number is accepted too, but only the string is listed, which keeps the tool list short. */
const priority = z.preprocess((given) => (typeof given === "number" ? String(given) : given), text);

const conditions = {
  status: text,
  type: text,
  priority: textOrNumber,
  assignee: text,
  label: text,
  q: text,
  ready: flag,
  labels: texts,
  priorities: z.array(priority, "a list of priorities"),
  parent: text,
  unassigned: flag,
  updated_since: text,
  words: text,
};

/** Ready work is always open, so its filter has no `statuses`. */
export const workFilter = argumentsOf(conditions);
export const issueFilter = argumentsOf({ ...conditions, statuses: texts, deliver: text });
