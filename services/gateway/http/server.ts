import { maxHeaderSize } from "node:http";
import type { AddressInfo } from "node:net";
import { type FastifyError, type FastifyRequest, fastify } from "fastify";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { METRICS_CONTENT_TYPE, metricsText } from "../../../libs/server/telemetry/metrics.js";
import { invalidRepository } from "../access/names.js";
import type { AccessStore } from "../access/projection.js";
import type { Certificate } from "../certificate.js";
import { cannotListen, dialAddress, type Listener } from "../listening.js";
import { registerMcp } from "../mcp/route.js";
import { readCredentials } from "../pipeline/credentials.js";
import { MAX_REQUEST_BYTES } from "../pipeline/payload.js";
import type { Pipeline } from "../pipeline/pipeline.js";
import type { SingleSignOn } from "../sign-in/single-sign-on.js";
import { REPOSITORY_ROUTES, registerApi } from "./api-routes.js";
import { registerBoard } from "./board-routes.js";
import { budgetBodies } from "./body-budget.js";
import { httpRefusal, refuseConnection, sendJson, sendRefusal } from "./replies.js";
import { registerSignIn } from "./sign-in-routes.js";
import { registerWebhooks } from "./webhook-route.js";

/** How long a client may take to send its request. This does not limit the response. */
const RECEIVE_TIMEOUT_MS = 300_000;
const IDLE_SWEEP_MS = 20;

export async function listenHttp(
  pipeline: Pipeline,
  store: AccessStore,
  singleSignOn: SingleSignOn | undefined,
  { settings, health, logger, bus }: ServiceContext,
  certificate: Certificate | undefined,
): Promise<Listener> {
  const app = fastify({
    https: certificate?.current ?? null,
    bodyLimit: MAX_REQUEST_BYTES,
    requestTimeout: RECEIVE_TIMEOUT_MS,
    // During shutdown the pipeline refuses calls itself, in the API's error format.
    return503OnClosing: false,
    // A name that is too long must reach the pipeline's validation, instead of getting a 404 from the router.
    routerOptions: { maxParamLength: maxHeaderSize },
    clientErrorHandler: refuseConnection,
    frameworkErrors: async (_error, request, reply) => sendRefusal(reply, await refuseAddress(request, pipeline)),
  });
  certificate?.onRenewal((pair) => app.server.setSecureContext(pair));
  app.setErrorHandler((error: FastifyError, request, reply) =>
    sendRefusal(reply, httpRefusal(error, request.routeOptions.url ?? "", logger)),
  );
  // This is a hook, because a not-found handler runs only after the body is parsed, which may fail first.
  app.addHook("onRequest", async (request) => {
    if (request.is404) throw noRoute(request);
  });

  app.get("/metrics", async (_request, reply) => reply.type(METRICS_CONTENT_TYPE).send(await metricsText()));
  app.get("/healthz", (_request, reply) => sendJson(reply, 200, { live: true }));
  app.get("/readyz", async (_request, reply) => {
    const { ready } = await health.check();
    return sendJson(reply, ready ? 200 : 503, { ready });
  });
  registerBoard(app);
  registerSignIn(app, store, singleSignOn);
  app.register(async (calls) => {
    budgetBodies(calls, "announced");
    calls.register(async (scope) => registerApi(scope, pipeline));
    calls.register(async (scope) => registerMcp(scope, pipeline, settings, logger));
  });
  // A webhook is authenticated only after its whole body has arrived, so webhooks get a separate budget.
  app.register(async (scope) => {
    budgetBodies(scope, "received");
    registerWebhooks(scope, bus, settings.webhookRateLimit);
  });

  const { host, httpPort: port } = settings;
  await app.ready();
  await app.listen({ host, port }).catch((cause: Error) => {
    throw cannotListen(host, port, "MUSTER_HTTP_PORT", cause);
  });
  return {
    address: dialAddress(host, (app.server.address() as AddressInfo).port),
    close() {
      // Without the sweep, a connection whose call ends after `close` would be kept alive.
      const sweep = setInterval(() => app.server.closeIdleConnections(), IDLE_SWEEP_MS);
      return app.close().finally(() => clearInterval(sweep));
    },
    forceClose: () => app.server.closeAllConnections(),
  };
}

/** Returns the refusal for a URL that cannot be decoded. */
async function refuseAddress(request: FastifyRequest, pipeline: Pipeline): Promise<Refusal> {
  if (!request.url.startsWith(REPOSITORY_ROUTES)) return noRoute(request);
  return pipeline.authenticate(readCredentials(request.headers)).then(invalidRepository, (refusal: Refusal) => refusal);
}

function noRoute({ method, url }: FastifyRequest): Refusal {
  const route = quote(`${method} ${url.split("?")[0]}`);
  return new Refusal("not_found", `There is no route ${route}: calls go to POST /muster.v1.<Service>/<Method>.`);
}
