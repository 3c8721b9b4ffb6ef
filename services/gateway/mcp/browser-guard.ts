import { isIPv4 } from "node:net";
import { hostAndPort } from "../../../libs/common/text/host-and-port.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";

/**
 * Refuses requests from web pages, including through DNS rebinding, as MCP requires.
 *
 * A gateway that listens on a public address cannot know its own host names, so it accepts any `Host`. Web pages are
 * still refused, because a browser sends `Origin` with every POST.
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
