import { ROLES } from "../../domain/access/roles.js";
import { type Command, defineCommand, inArea } from "../framework/command.js";
import { PAGE_OPTIONS } from "../options/common.js";

export const ACCESS_COMMANDS: readonly Command[] = inArea("Access", [
  defineCommand({
    usage: "init [OWNER/NAME]",
    summary: "Create the repository on the server",
    options: {
      prefix: { type: "text", value: "PREFIX", summary: "number new issues PREFIX-1, PREFIX-2 and so on" },
      public: { type: "flag", summary: "let every account read it" },
    },
    details: "By default, the name comes from the git remote. A checkout without a muster.yaml gets one.",
    load: async () => (await import("../handlers/access/repositories.js")).init,
  }),
  defineCommand({
    usage: "repos",
    summary: "List the repositories that you can see",
    options: PAGE_OPTIONS,
    load: async () => (await import("../handlers/access/repositories.js")).listRepositories,
  }),
  defineCommand({
    usage: "visibility [public|private]",
    summary: "Show or set who can read the repository",
    suggestions: ["public", "private"],
    load: async () => (await import("../handlers/access/repositories.js")).visibility,
  }),
  defineCommand({
    usage: "whoami",
    summary: "Show the account and token in use",
    load: async () => (await import("../handlers/access/accounts.js")).whoami,
  }),
  defineCommand({
    usage: "account add <NAME>",
    summary: "Add a person or an agent",
    options: {
      kind: { type: "text", value: "KIND", summary: "person (the default) or agent", suggestions: ["person", "agent"] },
      admin: { type: "flag", summary: "let the account do everything" },
    },
    load: async () => (await import("../handlers/access/accounts.js")).addAccount,
  }),
  defineCommand({
    usage: "account list",
    summary: "List accounts",
    options: PAGE_OPTIONS,
    load: async () => (await import("../handlers/access/accounts.js")).listAccounts,
  }),
  defineCommand({
    usage: "token create [ACCOUNT]",
    summary: "Create a token, and print it once",
    options: {
      ttl: { type: "text", value: "DURATION", summary: "let it expire after this long, such as 30d" },
      only: { type: "list", value: "OWNER/NAME", summary: "limit it to this repository (repeatable)" },
      role: { type: "text", value: "ROLE", summary: "limit it to this role", suggestions: ROLES },
      note: { type: "text", summary: "what it is for" },
    },
    details:
      "Stdout holds only the token:\n  MUSTER_TOKEN=$(muster token create ci --only acme/shop --role read --ttl 30d)",
    load: async () => (await import("../handlers/access/tokens.js")).createToken,
  }),
  defineCommand({
    usage: "token list [ACCOUNT]",
    summary: "List tokens, without their secrets",
    options: PAGE_OPTIONS,
    load: async () => (await import("../handlers/access/tokens.js")).listTokens,
  }),
  defineCommand({
    usage: "token revoke <TOKEN>",
    summary: "Revoke a token, by its id or its secret",
    details: "With - as TOKEN it is read from stdin, and stays out of the shell's history.",
    load: async () => (await import("../handlers/access/tokens.js")).revokeToken,
  }),
  defineCommand({
    usage: "member add <ACCOUNT>",
    summary: "Give an account a role in the repository",
    options: {
      role: { type: "text", value: "ROLE", summary: ROLES.join(", "), suggestions: ROLES, required: true },
    },
    load: async () => (await import("../handlers/access/members.js")).addMember,
  }),
  defineCommand({
    usage: "member rm <ACCOUNT>",
    summary: "Remove an account's role",
    load: async () => (await import("../handlers/access/members.js")).removeMember,
  }),
  defineCommand({
    usage: "member list",
    summary: "List who has a role",
    options: PAGE_OPTIONS,
    load: async () => (await import("../handlers/access/members.js")).listMembers,
  }),
  defineCommand({
    usage: "board",
    summary: "Open the board in a browser, signed in",
    area: "Other",
    options: { print: { type: "flag", summary: "only print the link" } },
    details: "The link works once, within 5 minutes. BROWSER names the program that opens it.",
    load: async () => (await import("../handlers/access/board.js")).openBoard,
  }),
]);
