import { randomUUID } from "node:crypto";
import { STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import type { FastifyError, FastifyReply } from "fastify";
import type { Logger } from "pino";
import { stringifyJson } from "../../../libs/contracts/json-text.js";
import { METHODS } from "../../../libs/contracts/methods.js";
import { REASONS, Refusal } from "../../../libs/contracts/refusal.js";
import { toRefusal } from "../../../libs/server/bus/failure.js";
import { countRefusal } from "../pipeline/call-metrics.js";
import { requestTooLarge } from "../pipeline/payload.js";

const JSON_TYPE = "application/json; charset=utf-8";

export function sendJson(reply: FastifyReply, status: number, json: unknown): FastifyReply {
  return reply.code(status).type(JSON_TYPE).send(stringifyJson(json));
}

export function sendRefusal(reply: FastifyReply, { reason, message, metadata }: Refusal): FastifyReply {
  if (metadata.retry_after_seconds) reply.header("retry-after", metadata.retry_after_seconds);
  if (reason === "unauthenticated") reply.header("www-authenticate", "Bearer");
  // Fastify would close the connection, and a client that is still sending would see a reset instead of the response.
  if (reason === "too_large" || metadata.bottleneck) reply.removeHeader("connection");
  return sendJson(reply, REASONS[reason].http, { error: { reason, message } });
}

/** Converts an error in an HTTP request, including Fastify's own, to a refusal. */
export function httpRefusal(error: FastifyError, route: string, logger: Logger): Refusal {
  // This check comes first, because Fastify sets `statusCode` on any error thrown while it reads a body.
  if (error instanceof Refusal) return toRefusal(error, logger, route, randomUUID());
  if (error.code === "FST_ERR_CTP_BODY_TOO_LARGE") return countRefusal(METHODS.get(route.slice(1)), requestTooLarge());
  if (error.statusCode === undefined || error.statusCode >= 500) return toRefusal(error, logger, route, randomUUID());
  return new Refusal("invalid_argument", "The request cannot be read: send JSON, with headers that describe it.");
}

function connectionRefusal({ code }: NodeJS.ErrnoException): Refusal {
  if (code === "HPE_HEADER_OVERFLOW") {
    return new Refusal("too_large", "The request's address and headers are too long: shorten them.");
  }
  // Only the parser's errors mean a malformed request. A valid one can time out, if its connection was opened early.
  return code?.startsWith("HPE_")
    ? new Refusal("invalid_argument", "This is not a complete HTTP/1.1 request: send one, or use the gRPC port.")
    : new Refusal("unavailable", "The request did not arrive in time: send it again.");
}

/** Responds to a request that Node could not receive, or could not parse as HTTP. */
export function refuseConnection(error: NodeJS.ErrnoException, socket: Socket): void {
  if (!socket.writable) return void socket.destroy();
  const { reason, message } = connectionRefusal(error);
  const [status, body] = [REASONS[reason].http, stringifyJson({ error: { reason, message } })];
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\ncontent-type: ${JSON_TYPE}\r\nconnection: close`;
  socket.end(`${head}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`, () => socket.destroy());
}
