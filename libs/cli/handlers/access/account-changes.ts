import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";

export async function disable({ args: [account], client }: Invocation): Promise<Report> {
  return report(await client.call("AccessService/DisableAccount", { account }), (shown, style) => [
    `Disabled ${style.id(shown.account?.name ?? "")}. Its tokens, sign-ins, streams, claims and runs end now.`,
    style.dim(`To undo it: muster account enable ${shown.account?.name}`),
  ]);
}

export async function enable({ args: [account], client }: Invocation): Promise<Report> {
  return report(await client.call("AccessService/EnableAccount", { account }), (shown, style) => [
    `Enabled ${style.id(shown.account?.name ?? "")}, with the roles that it had. Revoked tokens stay revoked.`,
    style.dim(`Next: muster invite ${shown.account?.name}, or muster token create ${shown.account?.name}`),
  ]);
}

export async function promote({ args: [account], client }: Invocation): Promise<Report> {
  const answer = await client.call("AccessService/SetAdmin", { account, admin: true });
  return report(answer, (shown, style) => `${style.id(shown.account?.name ?? "")} is an administrator.`);
}

export async function demote({ args: [account], client }: Invocation): Promise<Report> {
  const answer = await client.call("AccessService/SetAdmin", { account, admin: false });
  return report(
    answer,
    (shown, style) => `${style.id(shown.account?.name ?? "")} is not an administrator, and has only its roles.`,
  );
}

export async function setEmail({ args: [account, email], client }: Invocation): Promise<Report> {
  const answer = await client.call("AccessService/SetAccountEmail", { account, email });
  return report(answer, (shown, style) => {
    const name = style.id(shown.account?.name ?? "");
    return shown.account?.email ? `${shown.account.email} signs in as ${name}.` : `${name} has no address.`;
  });
}
