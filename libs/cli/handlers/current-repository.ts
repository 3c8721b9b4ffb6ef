import type { JsonClient } from "../../client/json-client.js";
import { fullName, type RepositoryName } from "../../client/repository.js";
import type { Repository } from "../../contracts/index.js";
import { ignoring } from "../../contracts/refusal.js";
import type { Invocation } from "../framework/invocation.js";

/** Returns the repository in use as the server has it now. A checkout may still call it by a former name. */
export async function currentRepository({ client, repository }: Invocation): Promise<Repository> {
  const answer = await client.call("AccessService/GetRepository", await repository());
  if (!answer.repository) throw new Error("The server's answer has no repository.");
  return { ...answer.repository, archived: answer.repository.archived === true };
}

/** Returns the name that a repository has now, or the given one if the caller can see no such repository. */
export async function currentNameOf(client: JsonClient, given: RepositoryName): Promise<string> {
  const found = await client.call("AccessService/GetRepository", given).catch(ignoring("repository_not_found"));
  return found?.repository?.full_name ?? fullName(given);
}
