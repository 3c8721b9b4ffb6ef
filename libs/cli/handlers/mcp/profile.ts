import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { fullName, type RepositoryName } from "../../../client/repository.js";
import { replaceFile } from "../../../common/files/replace-file.js";
import { Refusal } from "../../../contracts/refusal.js";

const schema = z.object({
  repository: z.object({ owner: z.string(), name: z.string() }),
  /** The folder in which `muster mcp install` was run. */
  folder: z.string(),
  /** Absent for the local stack, whose port may change. */
  url: z.string().optional(),
  token: z.string().min(1),
});

/** The server and the token for one client and one repository. It is secret, so it is stored in `MUSTER_HOME`. */
type Profile = z.output<typeof schema>;

export function profilePath(home: string, client: string, repository: RepositoryName): string {
  return join(home, "agents", client, `${encodeURIComponent(fullName(repository).toLowerCase())}.json`);
}

/** A corrupt profile counts as missing, because the fix is the same: install again. */
export function readProfile(path: string): Profile | undefined {
  try {
    return schema.safeParse(JSON.parse(readFileSync(path, "utf8"))).data;
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (!code || code === "ENOENT") return undefined;
    throw new Refusal("unauthenticated", `${path} cannot be read (${code}): check its permissions.`, {}, { cause });
  }
}

export function writeProfile(path: string, profile: Profile): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  replaceFile(path, `${JSON.stringify(profile, null, 2)}\n`, 0o600);
}

/** The profile that was installed from `folder`, which may have been for a repository named by `--repo`. */
export function profileOfFolder(home: string, client: string, folder: string): Profile | undefined {
  const profiles = join(home, "agents", client);
  return (existsSync(profiles) ? readdirSync(profiles) : [])
    .map((file) => readProfile(join(profiles, file)))
    .find((profile) => profile?.folder === folder);
}

/** Returns the environment for calling as the profile's agent. It overrides the user's own token. */
export function profileEnv(env: NodeJS.ProcessEnv, { url, token }: Profile): NodeJS.ProcessEnv {
  return { ...env, MUSTER_URL: url, MUSTER_TOKEN: token };
}
