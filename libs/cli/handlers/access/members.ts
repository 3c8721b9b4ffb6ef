import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { type PageOptions, page } from "../../options/common.js";
import { oneLine } from "../../terminal/sanitize.js";
import { table } from "../../terminal/table.js";
import { nextPage } from "../../views/text.js";
import { currentRepository } from "../current-repository.js";
import { warnIfArchived } from "./warn-if-archived.js";

export async function addMember(invocation: Invocation<{ role?: string }>): Promise<Report> {
  const { args, client, options } = invocation;
  const current = await currentRepository(invocation);
  const { owner, name, full_name } = current;
  const answer = await client.call("AccessService/AddMember", { owner, name, account: args[0], role: options.role });
  warnIfArchived(invocation, current);
  return report(
    answer,
    ({ member }, style) => member && `${style.id(member.account)} has the role ${member.role} in ${full_name}.`,
  );
}

export async function removeMember(invocation: Invocation): Promise<Report> {
  const [account = ""] = invocation.args;
  const { owner, name, full_name } = await currentRepository(invocation);
  const answer = await invocation.client.call("AccessService/RemoveMember", { owner, name, account });
  return report(
    answer,
    ({ removed }, style) => `${style.id(oneLine(account))} ${removed ? "now has" : "had"} no role in ${full_name}.`,
  );
}

export async function listMembers({ client, options, repository }: Invocation<PageOptions>): Promise<Report> {
  const answer = await client.call("AccessService/ListMembers", { ...(await repository()), ...page(options) });
  return report(answer, ({ members, next_page_token }, style) => {
    if (members.length === 0) return "No members. Add one with `muster member add ACCOUNT --role write`.";
    const rows = members.map(({ account, role }) => [style.id(account), role]);
    return [table(rows, style, { headings: ["ACCOUNT", "ROLE"] }), nextPage(next_page_token, style)];
  });
}
