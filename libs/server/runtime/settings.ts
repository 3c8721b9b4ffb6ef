import { join, resolve } from "node:path";
import { z } from "zod";
import { isHttpUrl } from "../../common/files/config-values.js";
import { musterHome } from "../../common/home.js";
import { readDuration } from "../../contracts/duration.js";
import { Refusal } from "../../contracts/refusal.js";

const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;

/** Paths of PEM files. */
export interface TlsFiles {
  readonly certFile: string;
  readonly keyFile: string;
}

/** Allows `calls` calls in each period. */
export interface RateLimit {
  readonly calls: number;
  readonly periodMs: number;
}

/** A server's settings, from its environment. */
export interface Settings {
  readonly home: string;
  readonly host: string;
  /** 0 picks a free port. */
  readonly grpcPort: number;
  readonly httpPort: number;
  readonly natsPort: number;
  readonly databaseUrl: string | undefined;
  readonly natsUrl: string | undefined;
  readonly natsCredentialsFile: string | undefined;
  /** The number of JetStream replicas for the events. Undefined keeps the current number. */
  readonly natsReplicas: number | undefined;
  /** JetStream's limit for the events, where -1 is no limit. Undefined keeps the current limit. */
  readonly natsMaxBytes: number | undefined;
  /** If set, both of the gateway's ports accept only TLS. */
  readonly tls: TlsFiles | undefined;
  /** The address at which browsers reach the gateway, with no slash at the end. */
  readonly publicUrl: string | undefined;
  /** The operator's choice of a first token for the account `admin`. */
  readonly adminToken: string | undefined;
  readonly configFile: string;
  readonly logLevel: (typeof LOG_LEVELS)[number];
  /** The limit for each token, counted by each gateway replica. */
  readonly rateLimit: RateLimit | undefined;
  /** The limit for each address that sends webhooks, counted by each gateway replica. */
  readonly webhookRateLimit: RateLimit | undefined;
  /** How long a run's transcript and diff are kept after their last change. */
  readonly transcriptRetentionMs: number;
}

const port = (defaultValue: number): z.ZodType<number, string | undefined> =>
  z
    .string()
    .refine((text) => /^\d{1,5}$/.test(text) && Number(text) <= 65535, "a port from 1 to 65535, or 0 for any free one")
    .transform(Number)
    .prefault(String(defaultValue));

const PERIODS_MS: Readonly<Record<string, number>> = { s: 1_000, m: 60_000, h: 3_600_000 };

const rateLimit = z
  .string()
  .regex(/^(off|\d{1,9}(\/[smh])?)$/, "a number of calls like 50/s, 600/m or 10000/h, or off")
  .transform((text): RateLimit | undefined => {
    const [calls, unit = "s"] = text.split("/");
    return Number(calls) > 0 ? { calls: Number(calls), periodMs: PERIODS_MS[unit] ?? 0 } : undefined;
  });

/** A smaller stream could not hold the largest message. */
export const MIN_NATS_MAX_BYTES = 1024 ** 2;
const BYTES: Readonly<Record<string, number>> = { "": 1, k: 1024, m: 1024 ** 2, g: 1024 ** 3, t: 1024 ** 4 };

/** Every unit is a power of 1,024. The result is NaN for a text that is not a size. */
function readSize(text: string): number {
  const [, count, unit = ""] = /^(\d{1,15}) ?(?:([kmgt])i?)?b?$/.exec(text.toLowerCase()) ?? [];
  return Number(count) * (BYTES[unit] ?? 1);
}

const sizeLimit = z
  .string()
  .transform((text) => (text === "off" ? -1 : readSize(text)))
  .refine(
    (bytes) => bytes === -1 || (bytes >= MIN_NATS_MAX_BYTES && Number.isSafeInteger(bytes)),
    "a size of at least 1MiB, like 500MiB or 2GiB, or off",
  );

export const environment = z.object({
  MUSTER_HOST: z
    .string()
    .default("127.0.0.1")
    .describe("The address that the gateway binds. The private servers stay on loopback."),
  MUSTER_GRPC_PORT: port(7420).describe("The gateway's gRPC port. 0 picks a free one."),
  MUSTER_HTTP_PORT: port(7421).describe("The HTTP port. 0 picks a free one."),
  MUSTER_NATS_PORT: port(7422).describe("The private NATS server's port. 0 picks a free one."),
  MUSTER_DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, "an address like postgres://user:password@host:5432/database")
    .optional()
    .describe("A PostgreSQL database of your own, for all services, instead of a private server."),
  MUSTER_NATS_URL: z
    .string()
    .refine(
      (text) => text.split(",").every((url) => /^(nats|tls):\/\/./.test(url.trim()) && URL.canParse(url.trim())),
      "an address like nats://user:password@host:4222",
    )
    .optional()
    .describe("A NATS server of your own, or a comma-separated list, instead of a private server."),
  MUSTER_NATS_CREDENTIALS_FILE: z
    .string()
    .optional()
    .describe("A `.creds` file, with a user's JWT and seed, for the server at `MUSTER_NATS_URL`."),
  MUSTER_NATS_REPLICAS: z
    .string()
    .regex(/^[1-5]$/, "a number from 1 to 5")
    .transform(Number)
    .optional()
    .describe(
      "How many NATS servers hold a replica of the events, from 1 to 5. By default a new stream gets 1, and an existing one is left as it is.",
    ),
  MUSTER_NATS_MAX_BYTES: sizeLimit
    .optional()
    .describe(
      "How much of the newest events JetStream keeps, such as `500MiB`, or `off` for all. By default a new stream keeps up to 1 GiB, and an existing one is left as it is.",
    ),
  MUSTER_TLS_CERT_FILE: z
    .string()
    .optional()
    .describe("The gateway's certificate, as PEM. If it is set, both ports accept only TLS."),
  MUSTER_TLS_KEY_FILE: z.string().optional().describe("That certificate's key, as PEM."),
  MUSTER_PUBLIC_URL: z
    .string()
    .refine((text) => isHttpUrl(text) && !/[?#]/.test(text), "an address like https://muster.example.com")
    .optional()
    .describe("The address at which browsers reach the gateway. Invitations use it, and single sign-on needs it."),
  MUSTER_ADMIN_TOKEN: z
    .string()
    .regex(/^mst_[0-9a-f]{64}$/, '"mst_" and 64 random hex digits, as "openssl rand -hex 32" prints')
    .optional()
    .describe("A first token for the account `admin`: `mst_` and 64 hex digits."),
  MUSTER_CONFIG: z
    .string()
    .optional()
    .describe(
      "The path of the configuration file, which must exist if this is set. Default: `config.yaml` in the home.",
    ),
  MUSTER_LOG_LEVEL: z
    .enum(LOG_LEVELS, `one of ${LOG_LEVELS.join(", ")}`)
    .default("info")
    .describe("The lowest level that is logged."),
  MUSTER_RATE_LIMIT: rateLimit
    .optional()
    .describe("The rate limit for each token at each gateway, such as `50/s`. Default: no limit."),
  MUSTER_WEBHOOK_RATE_LIMIT: rateLimit
    .prefault("3000/m")
    .describe("The rate limit for webhooks from each address at each gateway, or `off`."),
  MUSTER_TRANSCRIPT_RETENTION: z
    .string()
    .transform((text) => (/\d$/.test(text) ? 0 : (readDuration(text) ?? 0)))
    .refine((ms) => ms >= 1_000, "a duration with its unit, like 12h or 90d")
    .prefault("30d")
    .describe("How long a run's transcript and diff are kept after their last change."),
});

/** Reads and checks the settings. An empty variable counts as unset. */
export function loadSettings(env: NodeJS.ProcessEnv): Settings {
  const given = Object.entries(env).map(([name, value]) => [name, value?.trim() || undefined]);
  const result = environment.safeParse(Object.fromEntries(given));
  if (!result.success) {
    // The value stays out of the message, since an address may hold a password.
    const problems = result.error.issues.map(({ path, message }) => `${String(path[0])} must be ${message}`);
    throw new Refusal("invalid_argument", `${problems.join(", and ")}.`);
  }
  const values = result.data;
  if (values.MUSTER_NATS_CREDENTIALS_FILE && !values.MUSTER_NATS_URL) {
    const message = "MUSTER_NATS_CREDENTIALS_FILE is for a NATS server of your own: also set MUSTER_NATS_URL.";
    throw new Refusal("invalid_argument", message);
  }
  const home = musterHome(env);
  return {
    home,
    host: values.MUSTER_HOST,
    grpcPort: values.MUSTER_GRPC_PORT,
    httpPort: values.MUSTER_HTTP_PORT,
    natsPort: values.MUSTER_NATS_PORT,
    databaseUrl: values.MUSTER_DATABASE_URL,
    natsUrl: values.MUSTER_NATS_URL,
    natsCredentialsFile: values.MUSTER_NATS_CREDENTIALS_FILE && resolve(values.MUSTER_NATS_CREDENTIALS_FILE),
    natsReplicas: values.MUSTER_NATS_REPLICAS,
    natsMaxBytes: values.MUSTER_NATS_MAX_BYTES,
    tls: tlsFiles(values.MUSTER_TLS_CERT_FILE, values.MUSTER_TLS_KEY_FILE),
    publicUrl: values.MUSTER_PUBLIC_URL && new URL(values.MUSTER_PUBLIC_URL).href.replace(/\/+$/, ""),
    adminToken: values.MUSTER_ADMIN_TOKEN,
    configFile: resolve(values.MUSTER_CONFIG ?? join(home, "config.yaml")),
    logLevel: values.MUSTER_LOG_LEVEL,
    rateLimit: values.MUSTER_RATE_LIMIT,
    webhookRateLimit: values.MUSTER_WEBHOOK_RATE_LIMIT,
    transcriptRetentionMs: values.MUSTER_TRANSCRIPT_RETENTION,
  };
}

function tlsFiles(certFile: string | undefined, keyFile: string | undefined): TlsFiles | undefined {
  if (certFile && keyFile) return { certFile: resolve(certFile), keyFile: resolve(keyFile) };
  if (!certFile && !keyFile) return undefined;
  throw new Refusal("invalid_argument", "TLS needs both MUSTER_TLS_CERT_FILE and MUSTER_TLS_KEY_FILE: set the other.");
}
