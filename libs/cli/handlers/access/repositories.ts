import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findCheckoutRoot, SETTINGS_FILE } from "../../../client/checkout.js";
import { findRepository, parseRepository, type RepositoryName } from "../../../client/repository.js";
import { quote } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import { type PageOptions, page } from "../../options/common.js";
import { table } from "../../terminal/table.js";
import { nextPage } from "../../views/text.js";
import { currentNameOf } from "../current-repository.js";

export async function init(invocation: Invocation<{ prefix?: string; public: boolean }>): Promise<Report> {
  const { options, client, json } = invocation;
  const answer = await client.call("AccessService/CreateRepository", {
    ...(await nameToCreate(invocation)),
    prefix: options.prefix,
    public: options.public || undefined,
  });
  const name = answer.repository?.full_name ?? "";
  const wroteFile = !json && writeSettingsFile(invocation, name);
  const isChosen = wroteFile || json || (await chosenName(invocation)) === name;
  return report(answer, ({ repository, created }, style) => [
    created
      ? `Created ${style.id(name)}. It is ${repository?.public ? "public" : "private"}, and its issues start at ${repository?.prefix}-1.`
      : `${style.id(name)} exists already.`,
    wroteFile && `Wrote ${SETTINGS_FILE}. Commit it, so that every checkout uses this repository.`,
    !isChosen && `To use it here, pass --repo ${name} or set MUSTER_REPO=${name}.`,
    created && style.dim('Next: muster capture "What is wrong", or muster import .beads'),
  ]);
}

async function nameToCreate({ args: [name], repoFlag, env, cwd }: Invocation): Promise<RepositoryName> {
  const repository = name === undefined ? await findRepository({ flag: repoFlag, env, cwd }) : parseRepository(name);
  if (repository) return repository;
  throw new UsageError("No git remote names this repository: run `muster init OWNER/NAME`.", "invalid_repository");
}

function chosenName({ client, env, cwd }: Invocation): Promise<string | undefined> {
  // The repository has been created by now, so an error in muster.yaml must not make the command fail.
  return findRepository({ env, cwd })
    .then((repository) => repository && currentNameOf(client, repository))
    .catch(() => undefined);
}

function writeSettingsFile({ cwd, terminal }: Invocation, name: string): boolean {
  const root = findCheckoutRoot(cwd);
  if (!root) return false;
  try {
    const value = /^\w[\w.-]*\/[\w.-]+$/.test(name) ? name : JSON.stringify(name);
    writeFileSync(join(root, SETTINGS_FILE), `repository: ${value}\nworker:\n  sandbox: true\n`, { flag: "wx" });
    return true;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "EEXIST") terminal.warn(`${SETTINGS_FILE} could not be written in ${root} (${code}).`);
    return false;
  }
}

export async function listRepositories({ client, options }: Invocation<PageOptions>): Promise<Report> {
  const answer = await client.call("AccessService/ListRepositories", page(options));
  return report(answer, ({ repositories, next_page_token }, style) => {
    if (repositories.length === 0) return "No repositories that you can see. Create one with `muster init OWNER/NAME`.";
    const rows = repositories.map((it) => [
      style.id(it.full_name),
      it.prefix,
      `${it.public ? "public" : "private"}${it.archived ? ", archived" : ""}`,
      it.role,
    ]);
    return [
      table(rows, style, { headings: ["REPOSITORY", "PREFIX", "VISIBILITY", "YOUR ROLE"] }),
      nextPage(next_page_token, style),
    ];
  });
}

export async function visibility({ args: [wanted], client, repository }: Invocation): Promise<Report> {
  if (wanted !== undefined && wanted !== "public" && wanted !== "private") {
    throw new UsageError(`${quote(wanted)} is not a visibility: give public or private.`);
  }
  const answer = wanted
    ? await client.call("AccessService/SetVisibility", { ...(await repository()), public: wanted === "public" })
    : await client.call("AccessService/GetRepository", await repository());
  return report(answer, ({ repository: shown }, style) => {
    const meaning = shown?.public ? "public: every account can read it" : "private: only its members can read it";
    return `${style.id(shown?.full_name ?? "")} is ${meaning}.`;
  });
}
