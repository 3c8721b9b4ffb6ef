import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { connect } from "@nats-io/transport-node";
import { ALL_EVENTS, EVENT_STREAM } from "../../../libs/server/bus/subjects.js";
import { inHome } from "../home/layout.js";
import { writePrivateFile } from "../home/private-file.js";
import { LOOPBACK } from "../ports.js";
import { obtainProgram } from "../programs/obtain-program.js";
import type { Program } from "../programs/program.js";
import { type PrivateServer, type ServerContext, startPrivateServer } from "./private-server.js";

export const NATS_PROGRAM: Program = {
  title: "nats-server",
  key: "nats-server",
  executables: ["nats-server"],
  versionFlag: "--version",
  accepts: (major, minor) => major > 2 || (major === 2 && minor >= 9),
  defaultFolders: ["/usr/sbin", "/usr/local/sbin", "/usr/local/bin", "/opt/homebrew/bin"],
  packages: {
    "apt-get": "nats-server",
    dnf: "nats-server",
    apk: "nats-server",
    pacman: "nats-server",
    brew: "nats-server",
    conda: "nats-server",
  },
};

export interface PrivateNats extends PrivateServer {
  /** The NATS URL, including the services' credentials. */
  readonly url: string;
  readonly subscriber: { readonly nats_url: string; readonly nats_user: string; readonly nats_password: string };
}

/** The permissions for reading the event stream. NATS 2.9 also sends consumer requests without a consumer name. */
const SUBSCRIBER_PERMISSIONS = {
  subscribe: { allow: [ALL_EVENTS, "_INBOX.>"] },
  publish: {
    allow: [
      ...["INFO", "STREAM.NAMES", "STREAM.LIST"].map((request) => `$JS.API.${request}`),
      ...["STREAM.INFO", "STREAM.MSG.GET", "CONSUMER.CREATE", "CONSUMER.NAMES", "CONSUMER.LIST"].map(
        (request) => `$JS.API.${request}.${EVENT_STREAM}`,
      ),
      ...["CREATE", "DURABLE.CREATE", "INFO", "DELETE", "MSG.NEXT"].map(
        (request) => `$JS.API.CONSUMER.${request}.${EVENT_STREAM}.>`,
      ),
      // Newer servers put a domain and an account hash before the stream's name.
      ...["ACK", "FC", "ACK.*.*", "FC.*.*"].map((kind) => `$JS.${kind}.${EVENT_STREAM}.>`),
    ],
  },
};

interface User {
  readonly user: string;
  readonly password: string;
}

/**
 * NATS permissions do not cover a request's reply subject. So the subscriber gets its own account. Otherwise it could
 * make JetStream publish its replies into the event stream.
 */
function accounts(services: User, subscriber: User): object {
  const streams = SUBSCRIBER_PERMISSIONS.subscribe.allow;
  const requests = ["$JS.API.>", "$JS.ACK.>", "$JS.FC.>"];
  const account = "MUSTER";
  return {
    [account]: {
      jetstream: "enabled",
      users: [services],
      exports: [
        ...streams.map((stream) => ({ stream })),
        // One pull request gets many replies, for as long as it waits.
        ...requests.map((service) => ({ service, response_type: "stream", response_threshold: "1h" })),
      ],
    },
    SUBSCRIBERS: {
      users: [{ ...subscriber, permissions: SUBSCRIBER_PERMISSIONS }],
      imports: [
        ...streams.map((subject) => ({ stream: { account, subject } })),
        ...requests.map((subject) => ({ service: { account, subject } })),
      ],
    },
  };
}

/** Starts the home's own NATS server, with JetStream, on loopback. */
export async function startNats(wantedPort: number, context: ServerContext): Promise<PrivateNats> {
  const { home, secrets } = context;
  const { folder, env } = await obtainProgram(NATS_PROGRAM, context);
  const cwd = inHome(home, "nats");
  mkdirSync(cwd, { recursive: true, mode: 0o700 });
  const services = { user: "services", password: secrets.password("nats.services") };
  const subscriber = { user: "subscriber", password: secrets.password("nats.subscriber") };

  const server = await startPrivateServer(
    {
      kind: "nats",
      title: NATS_PROGRAM.title,
      logFile: inHome(home, "natsLog"),
      port: wantedPort,
      command(port) {
        const config = {
          listen: `${LOOPBACK}:${port}`,
          // Relative, so that the home's path needs no escaping.
          jetstream: { store_dir: "." },
          authorization: { timeout: 10 },
          accounts: accounts(services, subscriber),
        };
        writePrivateFile(join(cwd, "server.conf"), `${JSON.stringify(config, null, 2)}\n`);
        return { program: join(folder, "nats-server"), args: ["--config", "server.conf"], cwd, env };
      },
      async probe(port) {
        const options = { servers: `${LOOPBACK}:${port}`, reconnect: false, timeout: 2_000 };
        await (await connect({ ...options, user: services.user, pass: services.password })).close();
      },
    },
    context,
  );
  const address = `${LOOPBACK}:${server.port}`;
  return {
    ...server,
    url: `nats://${services.user}:${services.password}@${address}`,
    subscriber: { nats_url: `nats://${address}`, nats_user: subscriber.user, nats_password: subscriber.password },
  };
}
