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
    usage: "repo rename <OWNER/NAME>",
    summary: "Give the repository a new name",
    details: "Its old names keep working, and so do its edges and its signed trailers.",
    load: async () => (await import("../handlers/access/repository-changes.js")).rename,
  }),
  defineCommand({
    usage: "repo archive",
    summary: "Make the repository read-only",
    details: "Its claims and runs end.",
    load: async () => (await import("../handlers/access/repository-changes.js")).archive,
  }),
  defineCommand({
    usage: "repo unarchive",
    summary: "Let the repository be written to again",
    load: async () => (await import("../handlers/access/repository-changes.js")).unarchive,
  }),
  defineCommand({
    usage: "repo delete <OWNER/NAME>",
    summary: "Delete an archived repository for good",
    details: "Its events stay in the databases. `muster redact --deleted` removes a secret from them.",
    load: async () => (await import("../handlers/access/repository-changes.js")).remove,
  }),
  defineCommand({
    usage: "redact",
    summary: "Remove a secret, read from stdin, for good",
    options: {
      preview: { type: "flag", summary: "only show where the text is" },
      deleted: { type: "flag", summary: "in the deleted repositories of that name, as an administrator" },
    },
    details: "Revoke the secret first. Only a restore undoes a redaction.\n\nExample:\n  muster redact < leaked.txt",
    load: async () => (await import("../handlers/access/redact.js")).redact,
  }),
  defineCommand({
    usage: "login <URL>",
    summary: "Sign in to a server through the browser",
    options: { print: { type: "flag", summary: "only print the link, and wait" } },
    details: "URL is the server's address, or an invitation's link. Later commands go to that server.",
    load: async () => (await import("../handlers/access/login.js")).login,
  }),
  defineCommand({
    usage: "logout",
    summary: "Revoke and forget the login",
    load: async () => (await import("../handlers/access/login.js")).logout,
  }),
  defineCommand({
    usage: "whoami",
    summary: "Show the account and token in use",
    load: async () => (await import("../handlers/access/accounts.js")).whoami,
  }),
  defineCommand({
    usage: "invite <NAME>",
    summary: "Print a link that lets a person in, once",
    options: {
      role: { type: "text", value: "ROLE", summary: `their role here: ${ROLES.join(", ")}`, suggestions: ROLES },
      ttl: { type: "text", value: "DURATION", summary: "how long the link works: 7d by default, and up to 30d" },
    },
    details: "A new account needs --role. For an existing one, the link replaces any earlier link.",
    load: async () => (await import("../handlers/access/invite.js")).invite,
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
    usage: "account disable <NAME>",
    summary: "End an account's tokens, sign-ins and claims",
    load: async () => (await import("../handlers/access/account-changes.js")).disable,
  }),
  defineCommand({
    usage: "account enable <NAME>",
    summary: "Let a disabled account sign in again",
    load: async () => (await import("../handlers/access/account-changes.js")).enable,
  }),
  defineCommand({
    usage: "account promote <NAME>",
    summary: "Make an account an administrator",
    load: async () => (await import("../handlers/access/account-changes.js")).promote,
  }),
  defineCommand({
    usage: "account demote <NAME>",
    summary: "Take away an administrator's rights",
    load: async () => (await import("../handlers/access/account-changes.js")).demote,
  }),
  defineCommand({
    usage: "account email <NAME> <ADDRESS>",
    summary: "Set an account's address for single sign-on",
    details: "It also unlinks the identity that has signed in before. An empty ADDRESS removes the address.",
    load: async () => (await import("../handlers/access/account-changes.js")).setEmail,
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
    details: "The link has your rights, and works once, within 5 minutes. BROWSER names the program that opens it.",
    load: async () => (await import("../handlers/access/board.js")).openBoard,
  }),
]);
