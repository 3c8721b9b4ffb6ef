import { pages } from "../../../client/pages.js";
import type { RepositoryName } from "../../../client/repository.js";
import { quote } from "../../../contracts/refusal.js";
import type { RoleName } from "../../../domain/access/roles.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { currentRepository } from "../current-repository.js";

type Scope = Invocation<Readonly<{ all: boolean }>>;

export function pause(invocation: Invocation<{ all: boolean; reason?: string }>): Promise<Report> {
  const { client, options } = invocation;
  return inEach(
    invocation,
    (repository) => client.call("FleetService/PauseFleet", { ...repository, reason: options.reason }),
    (name, { changed }) =>
      changed
        ? `Paused ${name}. Running work continues, and \`muster resume\` ends the pause.`
        : `${name} is paused already.`,
  );
}

export function resume(invocation: Invocation<{ all: boolean; runner?: string }>): Promise<Report> {
  const { runner } = invocation.options;
  const unchanged = runner ? `has no outage of the runner ${quote(runner)}` : "is not paused";
  return inEach(
    invocation,
    (repository) => invocation.client.call("FleetService/ResumeFleet", { ...repository, runner }),
    (name, { changed, pause_lifted, runners }) => {
      if (!changed) return `${name} ${unchanged}.`;
      const lines = runners.map((one) => `Resumed the runner ${quote(one)} in ${name}.`);
      return (pause_lifted || lines.length === 0 ? [`Resumed ${name}: it is no longer paused.`, ...lines] : lines).join(
        "\n",
      );
    },
  );
}

/** Makes the call for the current repository or, with `--all`, for each one that the user maintains. */
async function inEach<Answer extends object>(
  invocation: Scope,
  call: (repository: RepositoryName) => Promise<Answer>,
  say: (name: string, answer: Answer) => string,
): Promise<Report> {
  if (!invocation.options.all) {
    const { owner, name, full_name } = await currentRepository(invocation);
    return report(await call({ owner, name }), (answer) => say(full_name, answer));
  }
  const repositories = [];
  for (const { owner, name } of await maintained(invocation))
    repositories.push({ repository: `${owner}/${name}`, ...(await call({ owner, name })) });
  return report({ repositories }, (shown) => [
    shown.repositories.length === 0 && "You maintain no repository.",
    shown.repositories.map((answer) => say(answer.repository, answer)),
  ]);
}

async function maintained({ client }: Scope): Promise<RepositoryName[]> {
  const found: RepositoryName[] = [];
  for await (const page of pages((page_token) => client.call("AccessService/ListRepositories", { page_token }))) {
    found.push(...page.repositories.filter(({ role }) => (role as RoleName) === "maintain"));
  }
  return found;
}
