import * as z from "zod";

const PATH_HINT = "write a list of paths, like [~/.npm]";
const HOST_HINT = 'write a host with no scheme or path, like packages.example.com, "*.example.com" or localhost:5432';
const LOOPBACK_HINT = "give a port of this machine from 1024 up, other than 1080 and 3128, like localhost:5432";

const HOST = /^(?:(?:\*\.)?[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\]|\*)(?::([1-9]\d{0,4}))?$/i;
const LOOPBACK = /^(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:|$)/i;
/** The sandbox's proxy listens on these. */
const PROXY_PORTS = [1080, 3128];

const portOf = (entry: string): number => Number(HOST.exec(entry)?.[1] ?? 0);

const paths = z.array(z.string(PATH_HINT).regex(/^[^\0]+$/, PATH_HINT), PATH_HINT).default([]);
const host = z
  .string(HOST_HINT)
  .refine((entry) => HOST.test(entry) && portOf(entry) <= 65_535, HOST_HINT)
  // A loopback port is opened again inside the sandbox, where no process may listen below 1024.
  .refine(
    (entry) => !LOOPBACK.test(entry) || (portOf(entry) >= 1024 && !PROXY_PORTS.includes(portOf(entry))),
    LOOPBACK_HINT,
  );

const accessSchema = z.strictObject({
  read: paths.describe("More paths to read. A path is absolute, starts with `~`, or is relative to the checkout."),
  write: paths.describe("More paths to write. All runs share them."),
  network: z
    .array(host, "write a list of hosts, like [packages.example.com]")
    .default([])
    .describe("More hosts to reach, as `host`, `host:port` or `*.domain`."),
});

export type SandboxSettings = z.output<typeof accessSchema>;

/** `worker.sandbox` in muster.yaml. `true` is read as the form with three empty lists. */
export const sandboxSchema = z
  .union([z.boolean(), accessSchema], "write true, false, or lists under read, write and network")
  .transform((value): SandboxSettings | false => (value === true ? accessSchema.parse({}) : value));
