import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldStdioTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OldHttpTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished } from "vitest";
import type { Json } from "../support/call.js";
import { builtCli } from "../support/cli.js";
import type { Repository, Stack } from "../support/stack.js";

/** The official clients: 2.x in each protocol version, and 1.x. */
export const SDKS = ["2026", "2025", "1.x"] as const;
export type Sdk = (typeof SDKS)[number];

export interface Agent {
  client: Json;
  transport: Json;
  /** A tool's answer. Fails the test if the tool refuses. */
  call(tool: string, input?: object, options?: object): Promise<Json>;
  /** A tool's refusal. Fails the test if the tool answers. */
  refusal(tool: string, input?: object): Promise<string>;
}

export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string;
}

export function overHttp(
  stack: Stack,
  repository?: Repository,
  { sdk = "2026" as Sdk, token = stack.local.token, headers = {}, compact = false } = {},
): Promise<Agent> {
  const url = new URL("/mcp", stack.local.http_url);
  if (repository) url.searchParams.set("repo", `${repository.owner}/${repository.name}`);
  if (compact) url.searchParams.set("compact", "true");
  const options = { requestInit: { headers: { authorization: `Bearer ${token}`, ...headers } } };
  return connect(sdk, new (sdk === "1.x" ? OldHttpTransport : StreamableHTTPClientTransport)(url, options), compact);
}

export async function overStdio(
  { home }: { home: string },
  repository?: Repository,
  { sdk = "2025" as Sdk, env = {}, cwd = undefined as string | undefined } = {},
): Promise<Agent> {
  const named = repository && { MUSTER_REPO: `${repository.owner}/${repository.name}` };
  const launch = { command: process.execPath, args: [await builtCli(), "mcp"], cwd: cwd ?? home };
  return launched({ ...launch, env: { MUSTER_HOME: home, ...named, ...env } }, sdk);
}

export function launched(launch: Launch, sdk: Sdk = "2025"): Promise<Agent> {
  return connect(
    sdk,
    new (sdk === "1.x" ? OldStdioTransport : StdioClientTransport)({ ...launch, stderr: "ignore" }),
    launch.args.includes("--compact"),
  );
}

async function connect(sdk: Sdk, transport: Json, isCompact: boolean): Promise<Agent> {
  const info = { name: "test", version: "1" };
  const client: Json =
    sdk === "1.x"
      ? new OldClient(info)
      : new Client(info, sdk === "2026" ? { versionNegotiation: { mode: "auto" } } : {});
  onTestFinished(() => client.close());
  await client.connect(transport);
  const callTool = (name: string, input: object | undefined, options?: object) => {
    const [request, patient] = [
      { name, arguments: input },
      { timeout: 120_000, ...options },
    ];
    return sdk === "1.x" ? client.callTool(request, undefined, patient) : client.callTool(request, patient);
  };
  return {
    client,
    transport,
    async call(tool, input, options) {
      const { isError, content, structuredContent } = await callTool(tool, input, options);
      if (isError) throw new Error(`${tool} refused: ${content[0].text}`);
      const answer = JSON.parse(content[0].text);
      expect([content.length, structuredContent]).toEqual([1, isCompact ? undefined : answer]);
      return answer;
    },
    async refusal(tool, input) {
      const { isError, content, structuredContent } = await callTool(tool, input);
      expect({ isError, structuredContent }).toEqual({ isError: true, structuredContent: undefined });
      return content[0].text;
    },
  };
}

export function idsOf(issues: { id: string }[]): string[] {
  return issues.map(({ id }) => id);
}
