import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { RepositoryName } from "../../../libs/contracts/internal.js";
import { isJsonObject, type Json, type JsonObject, parseJsonBody } from "../../../libs/contracts/json-text.js";
import { METHODS, type Method } from "../../../libs/contracts/methods.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { WARNING_HEADER } from "../../../libs/domain/redaction/token-warning.js";
import { nameKey } from "../access/names.js";
import { readCredentials } from "../pipeline/credentials.js";
import { bytesToJson, jsonToBytes } from "../pipeline/message-json.js";
import { jsonPayload, type Payload } from "../pipeline/payload.js";
import { type Pipeline, unaryMethod } from "../pipeline/pipeline.js";
import { sendJson } from "./replies.js";

export const REPOSITORY_ROUTES = "/api/v1/repos/";

/** Serves every RPC as JSON, and the REST route for capture. `app` must be a Fastify scope of its own. */
export function registerApi(app: FastifyInstance, pipeline: Pipeline): void {
  const capture = unaryMethod("muster.v1.CaptureService/CaptureIssue");
  app.addHook("onRequest", async (request) => {
    const path = request.routeOptions.url?.slice(1) ?? "";
    await pipeline.authenticate(readCredentials(request.headers), METHODS.get(path) ?? capture);
    // Every body is parsed as JSON, whatever its content type, because `curl -d` labels it as a form.
    request.raw.headers["content-type"] = "application/json";
  });
  app.addContentTypeParser("application/json", { parseAs: "buffer" }, (_request, body, done) => done(null, body));

  const call = async (method: Method, payload: Payload, reply: FastifyReply): Promise<JsonObject> => {
    const credentials = readCredentials(reply.request.headers);
    const response = await pipeline.call(method, payload, credentials, {
      signal: disconnectSignal(reply),
      onWarning: (warning) => void reply.header(WARNING_HEADER, warning),
    });
    return bytesToJson(method.descriptor.output, response);
  };

  for (const path of METHODS.keys()) {
    app.post(`/${path}`, async (request, reply) => {
      const method = unaryMethod(path);
      const payload = jsonPayload(method, () => readBody(request));
      return sendJson(reply, 200, await call(method, payload, reply));
    });
  }

  app.post<{ Params: RepositoryName }>(`${REPOSITORY_ROUTES}:owner/:name/issues/capture`, async (request, reply) => {
    let body: Json = null;
    const payload: Payload = {
      repository: () => request.params,
      bytes: () => {
        body = withRepository(readBody(request), request.params);
        return jsonToBytes(capture.descriptor.input, body);
      },
    };
    const response = await call(capture, payload, reply);
    return sendJson(reply, response.outcome === "created" && !isPreview(body) ? 201 : 200, response);
  });
}

function readBody({ body }: FastifyRequest): Json {
  return body instanceof Uint8Array ? parseJsonBody(body) : {};
}

function isPreview(body: Json): boolean {
  return isJsonObject(body) && body.preview === true;
}

function withRepository(body: Json, { owner, name }: RepositoryName): Json {
  if (!isJsonObject(body)) return body;
  const agrees = (given: Json | undefined, part: string): boolean =>
    given === undefined || (typeof given === "string" && nameKey(given) === nameKey(part));
  if (agrees(body.owner, owner) && agrees(body.name, name)) return { ...body, owner, name };
  const message = "The body names another repository than the address does: leave owner and name out of the body.";
  throw new Refusal("invalid_argument", message);
}

function disconnectSignal({ raw }: FastifyReply): AbortSignal {
  if (raw.destroyed) return AbortSignal.abort();
  const abort = new AbortController();
  raw.once("close", () => raw.writableEnded || abort.abort());
  return abort.signal;
}
