import { rmSync } from "node:fs";
import { type LocalFile, localFilePath } from "../../libs/client/local-file.js";
import { writePrivateFile } from "./home/private-file.js";
import type { Secrets } from "./home/secrets.js";
import type { GatewayHandle } from "./services.js";

export type Subscriber = Pick<LocalFile, "nats_url" | "nats_user" | "nats_password">;

const ADMIN_TOKEN = "admin.token";

/** Writes `local.json` once the gateway is ready. It reuses the saved admin token if that still works. */
export async function publishLocalFile(
  home: string,
  gateway: GatewayHandle,
  subscriber: Subscriber,
  secrets: Secrets,
): Promise<LocalFile> {
  const token = secrets.set(ADMIN_TOKEN, await gateway.ensureAdminToken(secrets.get(ADMIN_TOKEN)));
  const { grpcAddress: grpc_address, httpUrl: http_url } = gateway;
  const local = { grpc_address, http_url, token, ...subscriber, pid: process.pid };
  writePrivateFile(localFilePath(home), `${JSON.stringify(local, null, 2)}\n`);
  return local;
}

export function removeLocalFile(home: string): void {
  rmSync(localFilePath(home), { force: true });
}

/** Returns an external NATS server's address without the services' credentials, which could send commands. */
export function withoutSubscriber(natsUrl: string): Subscriber {
  const addresses = natsUrl.split(",").map((address) => new URL(address.trim()));
  const nats_url = addresses.map(({ protocol, host }) => `${protocol}//${host}`).join(",");
  return { nats_url, nats_user: "", nats_password: "" };
}
