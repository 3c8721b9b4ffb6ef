import { existsSync } from "node:fs";
import type { Invocation } from "../../../libs/cli/framework/invocation.js";
import { type Report, report } from "../../../libs/cli/framework/report.js";
import { EXIT } from "../../../libs/cli/framework/run-command.js";
import { loginFilePath } from "../../../libs/client/login-file.js";
import { musterHome } from "../../../libs/common/home.js";
import { checkAccess } from "../doctor/access-checks.js";
import { checkMachine, checkNode } from "../doctor/machine-checks.js";
import { checkRunners } from "../doctor/runner-checks.js";
import { checkSandbox } from "../doctor/sandbox-checks.js";

export async function doctor(invocation: Invocation): Promise<Report> {
  const { env } = invocation;
  // The file is not read here, because a damaged one must fail a check and not the whole command.
  const isLoggedIn = !env.MUSTER_TOKEN?.trim() && existsSync(loginFilePath(musterHome(env)));
  // A client of someone else's server needs no programs, home or ports.
  const machine = env.MUSTER_URL?.trim() || isLoggedIn ? [] : await checkMachine(env);
  const checks = [
    await checkNode(process.versions.node),
    ...machine,
    ...(await checkAccess(invocation)),
    ...(await checkRunners(invocation)),
    ...(await checkSandbox(invocation)),
  ];
  const ok = checks.every(({ status }) => status !== "fail");
  const width = Math.max(...checks.map(({ name }) => name.length));
  const result = report({ ok, checks }, (shown, { green, yellow, red }) => {
    const paints = { ok: green, warn: yellow, fail: red };
    return shown.checks.map(
      ({ name, status, message }) => `${paints[status](status.padEnd(4))}  ${name.padEnd(width)}  ${message}`,
    );
  });
  return { ...result, exitCode: ok ? EXIT.done : EXIT.refused };
}
