import { isIPv4 } from "node:net";
import { hostAndPort } from "../../../libs/common/text/host-and-port.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";

/**
 * Keeps web pages out, also one whose name was rebound to this address, as MCP requires.
 *
 * A gateway that others can reach goes by names that it cannot know, so any `Host` passes there. That lets no page
 * in, since a browser sends `Origin` with every POST.
 */
export function refuseForeignPages(boundHost: string, { host, origin }: { host?: string; origin?: string }): void {
  const bound = hostnameOf(`http://${hostAndPort(boundHost, 80)}`);
  if (isLoopback(bound) && !isLoopback(hostnameOf(`http://${host}`))) {
    const message = `This gateway serves only its own machine, and was called as ${quote(host ?? "")}: call it as localhost, or set MUSTER_HOST.`;
    throw new Refusal("permission_denied", message);
  }
  if (origin && !isLoopback(hostnameOf(origin)) && hostnameOf(origin) !== bound) {
    throw new Refusal("permission_denied", `A web page at ${quote(origin)} may not call /mcp: use an MCP client.`);
  }
}

function hostnameOf(url: string): string {
  return URL.canParse(url) ? new URL(url).hostname : "";
}

function isLoopback(hostname: string): boolean {
  return hostname === "localhost" || hostname === "[::1]" || (isIPv4(hostname) && hostname.startsWith("127."));
}
