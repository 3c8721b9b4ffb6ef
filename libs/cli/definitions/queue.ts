import { type Command, defineCommand, inArea } from "../framework/command.js";
import { reason } from "../options/common.js";

const ANY_ID = "ID is an issue, a forge thread or a run.";

export const QUEUE_COMMANDS: readonly Command[] = inArea("Work", [
  defineCommand({
    usage: "queue",
    summary: "Show the changes that wait to land, and why others left",
    details: "A change's impact is the most urgent priority of its issue and of those that wait for it.",
    load: async () => (await import("../handlers/fleet/queue.js")).queue,
  }),
  defineCommand({
    usage: "queue front <ID>",
    summary: "Move a change to the front of its queue",
    details: `${ANY_ID} Changes at the front that have passed their check still land first. It needs the role maintain.`,
    load: async () => (await import("../handlers/fleet/queue.js")).front,
  }),
  defineCommand({
    usage: "queue remove <ID>",
    summary: "Take a change out of its queue, and keep its work",
    options: { reason },
    details: `${ANY_ID} No worker takes it until \`muster retry\` or \`muster rework\`. Another account's change needs the role maintain.`,
    load: async () => (await import("../handlers/fleet/queue.js")).remove,
  }),
  defineCommand({
    usage: "queue recheck",
    summary: "Have a branch that fails its check checked again",
    details:
      "Use it when the cause was outside the code, such as an outage. A worker whose change is held runs the check.",
    load: async () => (await import("../handlers/fleet/queue.js")).recheck,
  }),
]);
