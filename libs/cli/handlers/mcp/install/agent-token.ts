import type { JsonClient } from "../../../../client/json-client.js";
import { pages } from "../../../../client/pages.js";
import { fullName, type RepositoryName } from "../../../../client/repository.js";
import { quote, Refusal } from "../../../../contracts/refusal.js";

interface AgentToken {
  readonly account: string;
  readonly token: string;
}

/** Returns the account that `client` calls as, if its token can still write to the repository. */
export async function workingAccount(client: JsonClient, repository: RepositoryName): Promise<string | undefined> {
  try {
    const found = await client.call("AccessService/GetRepository", repository);
    if (found.repository?.role !== "write") return undefined;
    return (await client.call("AccessService/GetCaller", {})).account?.name;
  } catch (error) {
    if (error instanceof Refusal && ["unauthenticated", "repository_not_found"].includes(error.reason))
      return undefined;
    throw error;
  }
}

/**
 * Creates a token that can only write to one repository. Only administrators can add accounts, so any other user's
 * agent gets a token for that user's own account.
 */
export async function createAgentToken(
  client: JsonClient,
  repository: RepositoryName,
  wanted: Readonly<{ account: string | undefined; clientName: string }>,
): Promise<AgentToken> {
  const { account: caller } = await client.call("AccessService/GetCaller", {});
  const account = wanted.account ?? (caller && !caller.admin ? caller.name : wanted.clientName);
  if (caller?.admin) {
    await provideAccount(client, account, wanted.account !== undefined);
    await provideRole(client, repository, account);
  }
  const { token } = await client.call("AccessService/CreateToken", {
    account,
    note: `muster mcp install ${wanted.clientName}`,
    repositories: [fullName(repository)],
    role: "write",
  });
  if (!token) throw new Refusal("unavailable", "The new token was lost with the connection: run this again.");
  return { account, token };
}

async function provideAccount(client: JsonClient, name: string, wasNamed: boolean): Promise<void> {
  for await (const page of pages((page_token) => client.call("AccessService/ListAccounts", { page_token }))) {
    const found = page.accounts.find((account) => account.name.toLowerCase() === name.toLowerCase());
    if (found && (found.admin || (found.kind !== "agent" && !wasNamed))) {
      const whose = found.admin ? "an administrator's" : "a person's";
      throw new Refusal("already_exists", `The account ${quote(name)} is ${whose}: name another with --account.`);
    }
    if (found) return;
  }
  await client.call("AccessService/CreateAccount", { name, kind: "agent" });
}

/** A higher role that the account already has is left alone. */
async function provideRole(client: JsonClient, repository: RepositoryName, account: string): Promise<void> {
  const members = pages((page_token) => client.call("AccessService/ListMembers", { ...repository, page_token }));
  for await (const page of members) {
    const found = page.members.find((member) => member.account.toLowerCase() === account.toLowerCase());
    if (found && found.role !== "read") return;
  }
  await client.call("AccessService/AddMember", { ...repository, account, role: "write" });
}
