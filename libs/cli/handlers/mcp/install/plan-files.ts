import { join } from "node:path";
import { fullName, type RepositoryName } from "../../../../client/repository.js";
import type { AgentClient } from "../../../options/agent-clients.js";
import { withHook, withServer } from "./client-config.js";
import { type PlannedEdit, planEdit } from "./config-file.js";
import type { GitCheckout } from "./git-checkout.js";
import { commandLine, holdsSharedLaunch, localLaunch, sharedLaunch } from "./launch.js";

interface InstallPlan {
  readonly client: AgentClient;
  readonly repository: RepositoryName;
  readonly home: string;
  /** Where the client's files are. */
  readonly folder: string;
  /** Set if that folder is a git checkout. */
  readonly checkout: GitCheckout | undefined;
  readonly hook: boolean;
  readonly shared: boolean;
}

interface PlannedFile extends PlannedEdit {
  readonly file: string;
  /** True if the file may be committed, and so must not contain this machine's paths. */
  readonly shared: boolean;
}

/** Prepares the client's new configuration, without writing it yet. */
export function planFiles(wanted: InstallPlan): Promise<PlannedFile[]> {
  const { client, repository, home, folder, checkout } = wanted;
  const hookFile = wanted.hook ? client.hook.file : undefined;
  // An entry for all checkouts names no repository. Muster then finds it from the client's working directory.
  const place = client.userFolder ? [] : ["--repo", fullName(repository)];
  const serve = ["mcp", "--profile", client.name, "--compact", ...place];
  const prime = ["mcp", "prime", client.name, ...place];

  const planned = [...new Set([client.file, hookFile ?? client.file])].map(async (file) => {
    let shared = (await checkout?.tracks(file)) || (wanted.shared && !(file === hookFile && client.hook.personal));
    const edit = planEdit(join(folder, file), (before) => {
      // A file that an earlier `--shared` wrote stays shared, even if it has not been committed yet.
      shared ||= checkout !== undefined && holdsSharedLaunch(before);
      const server = shared ? sharedLaunch(serve, client.checkoutVariable) : localLaunch(serve, home);
      const served = file === client.file ? withServer(before, client, server) : before;
      if (file !== hookFile) return served;
      return withHook(served, client, commandLine(shared ? sharedLaunch(prime) : localLaunch(prime, home)));
    });
    return { ...edit, file, shared };
  });
  return Promise.all(planned);
}
