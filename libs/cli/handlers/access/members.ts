import { fullName } from "../../../client/repository.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { type PageOptions, page } from "../../options/common.js";
import { oneLine } from "../../terminal/sanitize.js";
import { table } from "../../terminal/table.js";
import { nextPage } from "../../views/text.js";

export async function addMember({ args, client, options, repository }: Invocation<{ role?: string }>): Promise<Report> {
  const where = await repository();
  const answer = await client.call("AccessService/AddMember", { ...where, account: args[0], role: options.role });
  return report(
    answer,
    ({ member }, style) => member && `${style.id(member.account)} has the role ${member.role} in ${fullName(where)}.`,
  );
}

export async function removeMember({ args: [account = ""], client, repository }: Invocation): Promise<Report> {
  const where = await repository();
  const answer = await client.call("AccessService/RemoveMember", { ...where, account });
  return report(
    answer,
    ({ removed }, style) =>
      `${style.id(oneLine(account))} ${removed ? "now has" : "had"} no role in ${fullName(where)}.`,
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
