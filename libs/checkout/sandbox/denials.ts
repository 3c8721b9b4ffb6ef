import { existsSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { LOOPBACK_NAMES, loopbackAddresses, parseAddress } from "./hosts.js";
import { accessTo, isWithin, isWithinAny, resolvePath } from "./paths.js";
import type { Policy } from "./policy.js";
import type { UserFolders } from "./user-folders.js";

export interface DenialContext {
  readonly policy: Pick<Policy, "read" | "write" | "hidden" | "network">;
  readonly user: UserFolders;
  readonly privateHome: string;
}

const NOT_FOUND = /no such file|ENOENT|not exist|n't exist|not found|nonexistent|cannot find|operation not permitted/i;
const READ_ONLY = /read-only file system|EROFS/i;
const WRITING = /cannot (create|touch)|mkdir|writ(e|ing)/i;
const REFUSED = /ECONNREFUSED|connection refused|(failed|unable|could ?n.t|could not) (to )?connect/i;

/** An absolute path between quotes, between colons as in `cat: /a b: No such file`, or with no space in it. */
const PATH = /(?<=['"`‘])\/[^'"`’\\]+|(?<=: |create )\/[^:'"\\]+(?=: )|(?<![\w./~:-])\/[^\s:'"`’,;()\\]+/g;
const LOOPBACK_PORT = /(?:localhost|127\.0\.0\.1|::1\]?)(?::|"?(?: \([\d.:]+\))?,? port |', port=)(\d{1,5})\b/g;

/** These exist inside with other contents, so an error about them is not a denial. */
const KERNEL_FOLDERS = ["/proc", "/dev", "/sys"];
const MAX_LINE_LENGTH = 2_000;

/** Explains a line of the library's violation store, such as `deny network-outbound example.com:443 (reason)`. */
export function explainViolation(line: string): string | undefined {
  const [, address, reason = ""] = /^deny network-outbound (\S+) \((.*)\)$/.exec(line) ?? [];
  if (!address) return undefined;
  const { host, port } = parseAddress(address);
  if (reason.startsWith("resolved to"))
    return `The sandbox refused a connection to ${address}, which ${reason}. To allow it, add that IP address to worker.sandbox.network.`;
  const entry = port === "443" && !LOOPBACK_NAMES.includes(host) ? host : address;
  return `The sandbox refused a connection to ${address}. To allow it, add ${entry} to worker.sandbox.network.`;
}

/**
 * Explains the errors in a command's output that the sandbox has caused. The kernel reports no denials, so a hidden
 * file only looks missing, and a port of the machine only looks closed.
 */
export function explainOutput(output: string, context: DenialContext): string[] {
  // Gemini CLI wraps a command's output at 80 columns, and some programs give a tool's output as a JSON string.
  const lines = output
    .replace(/^(.{80})\n/gm, "$1")
    .split(/\n|\\n/)
    .map((line) => line.slice(0, MAX_LINE_LENGTH));
  return lines.flatMap((line) => [
    ...(NOT_FOUND.test(line) || READ_ONLY.test(line) ? explainPaths(line, context) : []),
    ...(REFUSED.test(line) ? explainPorts(line, context) : []),
  ]);
}

function explainPaths(line: string, context: DenialContext): string[] {
  const paths = new Set(line.match(PATH)?.map((path) => path.replace(/\.$/, "")));
  return [...paths].flatMap((path) => explainPath(resolve(path), line, context) ?? []);
}

function explainPath(named: string, line: string, { policy, user, privateHome }: DenialContext): string | undefined {
  if (isWithinAny(named, KERNEL_FOLDERS)) return undefined;
  const isPrivate = isWithin(named, privateHome);
  const path = isPrivate ? user.pathOf(relative(privateHome, named)) : named;
  const isWrite = READ_ONLY.test(line) || (!isPrivate && WRITING.test(line));
  // A file that was to be created does not exist yet, so its folder is what has to be allowed.
  const shown = isWrite && !existsSync(path) ? dirname(path) : path;
  const real = resolvePath(shown)?.real;
  if (!real || dirname(real) === "/" || real === resolvePath(user.home)?.real) return undefined;
  const access = accessTo(real, policy);
  const advice = (setting: string): string => `To allow it, add ${user.display(shown)} to worker.sandbox.${setting}.`;
  if (access === "none") return `The sandbox hides ${user.display(shown)}. ${advice(isWrite ? "write" : "read")}`;
  if (access === "read" && READ_ONLY.test(line))
    return `The sandbox keeps ${user.display(shown)} read-only. ${advice("write")}`;
  return undefined;
}

function explainPorts(line: string, { policy }: DenialContext): string[] {
  const forwarded = loopbackAddresses(policy.network).map(({ port }) => port);
  return Array.from(line.matchAll(LOOPBACK_PORT), ([, port]) => port)
    .filter((port) => !forwarded.includes(port))
    .map(
      (port) =>
        `Nothing listens on port ${port} of the sandbox's own loopback. To reach a server of this machine there, add localhost:${port} to worker.sandbox.network.`,
    );
}
