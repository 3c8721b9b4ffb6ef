import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import type { FastifyInstance, FastifyRequest } from "fastify";
import type { Logger } from "pino";
import { createMcpServer, type McpConnection } from "../../../libs/client/mcp/server.js";
import { parseRepository, type RepositoryName } from "../../../libs/client/repository.js";
import { parseJsonBody, stringifyJson } from "../../../libs/contracts/json-text.js";
import type { Settings } from "../../../libs/server/runtime/settings.js";
import { decodeLabel, readCredentials } from "../pipeline/credentials.js";
import type { Pipeline } from "../pipeline/pipeline.js";
import { refuseForeignPages } from "./browser-guard.js";

/** Serves MCP over streamable HTTP without sessions, so any replica can answer. `app` must be its own scope. */
export function registerMcp(app: FastifyInstance, pipeline: Pipeline, settings: Settings, logger: Logger): void {
  const withRunToken = new WeakSet<FastifyRequest>();
  app.addHook("onRequest", async (request) => {
    const { headers } = request;
    refuseForeignPages(settings.host, headers);
    const { token } = await pipeline.authenticate(readCredentials(headers));
    if (token.run_id !== "") withRunToken.add(request);
  });
  app.addContentTypeParser("application/json", { parseAs: "buffer" }, async (_request: unknown, body: Buffer) =>
    parseJsonBody(body),
  );

  app.all("/mcp", async (request, reply) => {
    const credentials = readCredentials(request.headers);
    const connection: McpConnection = {
      invoke: (path, json, options) => pipeline.callJson(`muster.v1.${path}`, json, credentials, options),
      stringify: stringifyJson,
      defaultRepository: defaultRepository(request),
      keepsLeases: false,
      isInRun: withRunToken.has(request) || "run" in (request.query as object),
      isCompact: wantsCompact(request),
      onError: (err) => logger.error({ err }, "an MCP tool failed"),
    };
    // The SDK writes the response itself, and aborts the tool's signal if the client disconnects first.
    reply.hijack();
    await toNodeHandler(createMcpHandler(() => createMcpServer(connection)))(request.raw, reply.raw, request.body);
  });
}

function defaultRepository({ query, headers }: FastifyRequest): RepositoryName | undefined {
  const named = String((query as { repo?: unknown }).repo ?? "") || decodeLabel(String(headers["muster-repo"] ?? ""));
  return named ? parseRepository(named) : undefined;
}

function wantsCompact({ query }: FastifyRequest): boolean {
  const { compact } = query as { compact?: unknown };
  return compact !== undefined && !/^(false|0)$/i.test(String(compact));
}
