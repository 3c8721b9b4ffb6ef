import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startLocalStack } from "../../deploy/local/local-stack.js";
import type { ServiceName } from "../../deploy/local/services.js";
import type { LocalFile } from "../../libs/client/local-file.js";
import { type CallOptions, callGateway, type Json } from "./call.js";
import { type CliOptions, type CliResult, cleanEnv, runCli } from "./cli.js";

export const FREE_PORTS = { MUSTER_GRPC_PORT: "0", MUSTER_HTTP_PORT: "0", MUSTER_NATS_PORT: "0" };

export interface StackOptions {
  /** The services to run beside the gateway. All of them, if left out. */
  services?: readonly ServiceName[];
  env?: NodeJS.ProcessEnv;
}

export interface Repository {
  owner: string;
  name: string;
}

export interface Stack {
  home: string;
  local: LocalFile;
  /** With the services' credentials. */
  natsUrl: string;
  databaseUrl(service: ServiceName): string;
  call(method: string, request?: unknown, options?: CallOptions): Promise<Json>;
  newRepository(options?: { public?: boolean; prefix?: string }): Promise<Repository>;
  /** The account gets `role`, which is `write` if left out, on `repository`. */
  newAccount(repository?: Repository, role?: string): Promise<{ account: string; token: string }>;
  /** Runs in an empty folder unless told otherwise. */
  cli(args: readonly string[], options?: CliOptions): Promise<CliResult>;
  stop(): Promise<void>;
}

/** A real PostgreSQL, nats-server and the services, in this process, with a temporary home and free ports. */
export async function startStack({ services, env }: StackOptions = {}): Promise<Stack> {
  const folder = mkdtempSync(join(tmpdir(), "muster-test-"));
  const [home, emptyFolder] = [join(folder, "home"), join(folder, "work")];
  mkdirSync(emptyFolder);
  const remove = () => rmSync(folder, { recursive: true, force: true });
  const settings = { MUSTER_HOME: home, ...FREE_PORTS };
  const stack = await startLocalStack({
    env: { ...cleanEnv(), ...settings, ...env },
    services,
    onProgress: console.error,
  }).catch((error: unknown) => {
    remove();
    throw error;
  });
  const call: Stack["call"] = (...args) => callGateway(stack.local, ...args);
  const unique = (kind: string) => `${kind}-${randomBytes(5).toString("hex")}`;

  return {
    home,
    local: stack.local,
    natsUrl: stack.natsUrl,
    databaseUrl(service) {
      const url = stack.databaseUrls.get(service);
      if (!url) throw new Error(`this stack does not run ${service}`);
      return url;
    },
    call,
    async newRepository(options) {
      const repository = { owner: "acme", name: unique("repo") };
      await call("AccessService/CreateRepository", { ...repository, prefix: "t", ...options });
      return repository;
    },
    async newAccount(repository, role = "write") {
      const account = unique("agent");
      await call("AccessService/CreateAccount", { name: account });
      if (repository) await call("AccessService/AddMember", { ...repository, account, role });
      return { account, token: (await call("AccessService/CreateToken", { account })).token };
    },
    cli: (args, options) => runCli(args, { cwd: emptyFolder, ...options, env: { ...settings, ...options?.env } }),
    stop: () => stack.stop().finally(remove),
  };
}
