import type { LocalFile } from "../../libs/client/local-file.js";
import { writeLocalFile } from "./home/local-file.js";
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
  const local = {
    grpc_address: gateway.grpcAddress,
    http_url: gateway.httpUrl,
    token,
    ...subscriber,
    pid: process.pid,
  };
  writeLocalFile(home, local);
  return local;
}

/** Returns an external NATS server's address without the services' credentials, which could send commands. */
export function withoutSubscriber(natsUrl: string): Subscriber {
  const addresses = natsUrl.split(",").map((address) => new URL(address.trim()));
  const nats_url = addresses.map(({ protocol, host }) => `${protocol}//${host}`).join(",");
  return { nats_url, nats_user: "", nats_password: "" };
}
