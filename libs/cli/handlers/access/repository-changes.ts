import { parseRepository } from "../../../client/repository.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";

export async function rename({ args: [wanted = ""], client, repository }: Invocation): Promise<Report> {
  const { owner: new_owner, name: new_name } = parseRepository(wanted);
  const answer = await client.call("AccessService/RenameRepository", { ...(await repository()), new_owner, new_name });
  return report(answer, ({ repository: renamed, former_names }, style) => [
    `The repository is now ${style.id(renamed?.full_name ?? "")}.`,
    former_names.length > 0 && `These names still lead to it: ${former_names.join(", ")}.`,
  ]);
}

export async function archive({ client, repository }: Invocation): Promise<Report> {
  const answer = await client.call("AccessService/SetArchived", { ...(await repository()), archived: true });
  return report(answer, (shown, style) => [
    `Archived ${style.id(shown.repository?.full_name ?? "")}. It can only be read, and its claims and runs end now.`,
    style.dim("To undo it: muster repo unarchive"),
  ]);
}

export async function unarchive({ client, repository }: Invocation): Promise<Report> {
  const answer = await client.call("AccessService/SetArchived", { ...(await repository()), archived: false });
  return report(answer, (shown, style) => `${style.id(shown.repository?.full_name ?? "")} can be written to.`);
}

export async function remove({ args: [name = ""], client }: Invocation): Promise<Report> {
  return report(await client.call("AccessService/DeleteRepository", parseRepository(name)), (shown, style) => [
    `Deleted ${style.id(shown.repository?.full_name ?? "")}. Its names are free, and its issues block nothing.`,
    "Its events stay in the server's databases and backups. `muster redact --deleted` removes a secret from the databases.",
  ]);
}
