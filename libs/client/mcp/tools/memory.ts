import { Refusal } from "../../../contracts/refusal.js";
import { count, flag, text } from "../arguments.js";
import { defineTool } from "../tool.js";

export const prime = defineTool({
  name: "prime",
  description:
    "Call first: your claims, the top ready work and relevant memories, within budget tokens (1500). " +
    "With id: that issue and what earlier work left for it. " +
    "In every tool, owner and name pick the repository; omit both for the default.",
  effect: "reads",
  input: { id: text, budget: count },
  rpc: (request) => ({ path: "TrackerService/Prime", request }),
});

const REMEMBER =
  "Leave a lasting fact for later agents (a convention, a pitfall; not progress) under a slug like test-setup, " +
  "replacing its old text.";

export const remember = defineTool({
  name: "remember",
  description: `${REMEMBER} forget: true deletes it.`,
  effect: "changes",
  input: { slug: text, text, forget: flag },
  required: ["slug"],
  inRun: { description: REMEMBER, only: ["slug", "text"] },
  rpc({ forget, ...request }) {
    if (!forget) return { path: "TrackerService/Remember", request: { ...request, verbatim: true } };
    const { text: unwanted, ...forgetting } = request;
    if (unwanted) {
      throw new Refusal("invalid_argument", "forget deletes the memory and text would write it: give only one.");
    }
    return { path: "TrackerService/Forget", request: forgetting };
  },
});

export const listMemories = defineTool({
  name: "list_memories",
  description:
    "Facts that agents left with remember. q: part of a slug or text. Check a stale one before relying on it.",
  effect: "reads",
  input: { q: text, page_token: text },
  rpc: (request) => ({ path: "TrackerService/ListMemories", request }),
});
