import { findCheckoutRoot } from "../../../../client/checkout.js";
import { resolveConnection } from "../../../../client/connection.js";
import { createJsonClient } from "../../../../client/json-client.js";
import type { RepositoryName } from "../../../../client/repository.js";
import { musterHome } from "../../../../common/home.js";
import { Refusal } from "../../../../contracts/refusal.js";
import type { Invocation } from "../../../framework/invocation.js";
import { type Report, report } from "../../../framework/report.js";
import { UsageError } from "../../../framework/usage-error.js";
import { type AgentClient, findClient } from "../../../options/agent-clients.js";
import { currentRepository } from "../../current-repository.js";
import { profileEnv, profilePath, readProfile, writeProfile } from "../profile.js";
import { usesLocalStack } from "../start-stack.js";
import { createAgentToken, workingAccount } from "./agent-token.js";
import { GitCheckout } from "./git-checkout.js";
import { gitAlias } from "./launch.js";
import { planFiles } from "./plan-files.js";

type Install = Invocation<{ hook: boolean; shared: boolean; account: string | undefined }>;

export async function install(invocation: Install): Promise<Report> {
  const { args, options, env, cwd } = invocation;
  const client = findClient(args[0] ?? "");
  const repository = await invocation.repository();
  const home = musterHome(env);
  const root = findCheckoutRoot(cwd);
  const checkout = root && !client.userFolder ? new GitCheckout(root, env) : undefined;
  if (options.shared && !checkout) {
    const cause = root ? `${client.title} is set up in your own folder` : "this is not a git checkout";
    throw new UsageError(`--shared is for files that get committed, and ${cause}: leave it out.`);
  }

  // Every file is read before anything is created, so an invalid file stops the install with nothing changed.
  const folder = client.userFolder?.(env) ?? root ?? cwd;
  const files = await planFiles({ client, repository, home, folder, checkout, ...options });
  const exclusions = await checkout?.planExclusions(files);

  const access = await provideAccess(invocation, client, repository, root ?? cwd);
  if (files.some(({ shared }) => shared)) await checkout?.setAlias("muster", gitAlias(home));
  exclusions?.write();
  for (const { write } of files) write();

  const installed = {
    client: client.name,
    ...access,
    files: files.map(({ path, changed, shared }) => ({ path, changed, shared })),
    hook: options.hook,
    last_step: (options.hook && client.hook.lastStep) || (client.lastStep ?? ""),
  };
  return report(installed, ({ repository, account, token_file, files, hook, last_step }, { id, dim, yellow }) => [
    `${client.title} is connected to ${id(repository)} as ${id(account)}, with the write role. Restart it to load the tools.`,
    files.map(({ path, changed }) => `  ${changed ? "wrote" : "kept "}  ${path}`),
    `  token  ${token_file}`,
    checkout &&
      files.some(({ shared }) => !shared) &&
      dim("Files with this machine's paths are listed in .git/info/exclude. --shared writes an entry to commit."),
    files.some(({ shared }) => shared) &&
      dim("The entry runs the git alias `muster`, so it can be committed. Each teammate runs this command once."),
    !hook && `To start each session with \`muster prime\`, run \`muster mcp install ${client.name} --hook\`.`,
    last_step && yellow(`One step is left: ${last_step}`),
  ]);
}

/** Reuses the saved token if it still works, so that a second install changes nothing. */
async function provideAccess(
  invocation: Install,
  agentClient: AgentClient,
  repository: RepositoryName,
  folder: string,
): Promise<{ repository: string; account: string; token_file: string }> {
  const { client, env, options } = invocation;
  const { role, full_name } = await currentRepository(invocation);
  if (role === "read") {
    const message = `You can only read ${full_name}, and an agent must write: ask a maintainer for the write role.`;
    throw new Refusal("repository_write_access_required", message);
  }
  const path = profilePath(musterHome(env), agentClient.name, repository);
  const url = usesLocalStack(env) ? undefined : resolveConnection(env).url;
  const saved = readProfile(path);
  if (saved && saved.url === url) {
    const account = await workingAccount(createJsonClient(resolveConnection(profileEnv(env, saved))), repository);
    if (account && account === (options.account ?? account)) {
      if (saved.folder !== folder) writeProfile(path, { ...saved, folder });
      return { repository: full_name, account, token_file: path };
    }
  }
  const wanted = { account: options.account, clientName: agentClient.name };
  const { account, token } = await createAgentToken(client, repository, wanted);
  writeProfile(path, { repository, folder, url, token });
  return { repository: full_name, account, token_file: path };
}
