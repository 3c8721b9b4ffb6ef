import { type Command, defineCommand, inArea } from "../framework/command.js";
import { CLIENTS } from "../options/agent-clients.js";

const CLIENT_NAMES = CLIENTS.map(({ name }) => name);

const home = { type: "text", value: "FOLDER", summary: "use this folder instead of MUSTER_HOME" } as const;

export const MCP_COMMANDS: readonly Command[] = inArea("Other", [
  defineCommand({
    usage: "mcp",
    summary: "Serve the tools to an agent over stdio",
    options: {
      profile: {
        type: "text",
        value: "CLIENT",
        summary: "use the server and token that `muster mcp install CLIENT` saved",
        suggestions: CLIENT_NAMES,
      },
      compact: { type: "flag", summary: "give short results, as text only" },
      home,
    },
    load: async () => (await import("../handlers/mcp/serve.js")).serve,
  }),
  defineCommand({
    usage: "mcp install <CLIENT>",
    summary: `Connect an agent: ${CLIENT_NAMES.join(", ")}`,
    options: {
      hook: { type: "flag", summary: "also run `muster prime` when a session starts" },
      shared: { type: "flag", summary: "write an entry that is the same on every machine, to commit" },
      account: { type: "text", value: "NAME", summary: "the agent's account (default: the client's name)" },
    },
    suggestions: CLIENT_NAMES,
    details: "The agent gets a token that can write to this repository only. It is kept under MUSTER_HOME.",
    load: async () => (await import("../handlers/mcp/install/install.js")).install,
  }),
  defineCommand({
    usage: "mcp prime <CLIENT>",
    summary: "Print `muster prime` in the format of a client's session hook",
    options: { home },
    suggestions: CLIENT_NAMES,
    load: async () => (await import("../handlers/mcp/session-hook.js")).sessionHook,
  }),
]);
