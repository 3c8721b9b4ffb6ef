import {
  AccessServiceDefinition,
  AdminServiceDefinition,
  BoardServiceDefinition,
  EventServiceDefinition,
} from "../../libs/contracts/index.js";
import { AudienceServiceDefinition } from "../../libs/contracts/internal.js";
import { endpointsOf } from "../../libs/server/bus/call.js";
import { eventSubject } from "../../libs/server/bus/subjects.js";
import { openEventStore } from "../../libs/server/event-store/open-event-store.js";
import { keepStreamReplicas } from "../../libs/server/event-store/stream-replicas.js";
import type { Service, ServiceContext } from "../../libs/server/runtime/service.js";
import { accountHandlers } from "./access/account-handlers.js";
import { adoptAdminToken, ensureAdminToken } from "./access/admin-token.js";
import { audienceHandlers } from "./access/audience-handlers.js";
import { type AccessStore, accessViews } from "./access/projection.js";
import { repositoryHandlers } from "./access/repository-handlers.js";
import { accessMigrations } from "./access/tables.js";
import { tokenHandlers } from "./access/token-handlers.js";
import { adminHandlers } from "./admin/handlers.js";
import { followCertificate } from "./certificate.js";
import { eventHandlers, eventStreams } from "./events/handlers.js";
import { listenGrpc } from "./grpc/server.js";
import { listenHttp } from "./http/server.js";
import type { Listener } from "./listening.js";
import { Admission } from "./pipeline/admission.js";
import { Gate } from "./pipeline/gate.js";
import { type OwnEndpoints, Pipeline } from "./pipeline/pipeline.js";
import { signInHandlers } from "./sign-in/codes.js";
import { signInMigrations } from "./sign-in/tables.js";

export interface GatewayHandle {
  /** `host:port`. */
  readonly grpcAddress: string;
  readonly httpUrl: string;
  /** Gives `known` back if it still works, and else a new token of the account `admin`. */
  ensureAdminToken(known?: string): Promise<string>;
}

/** The only door: gRPC and HTTP over one pipeline. It owns accounts, tokens, repositories and roles. */
export const gatewayService: Service<GatewayHandle> = {
  name: "gateway",
  async start(context) {
    const certificate = await followCertificate(context);
    const store = await openEventStore(context, {
      migrations: { ...accessMigrations, ...signInMigrations },
      views: accessViews,
    });
    keepStreamReplicas(context);
    if (context.settings.adminToken) await adoptAdminToken(store, context.settings.adminToken);
    const gate = openGate(context, store);
    const admission = new Admission(context.settings.rateLimit);
    const pipeline = new Pipeline(gate, admission, context.bus, ownEndpoints(context, store, gate), context.logger);

    context.bus.serve(AudienceServiceDefinition, audienceHandlers(store));

    const listeners: Listener[] = [];
    context.onStop(() => {
      const drained = pipeline.drain();
      return Promise.all(listeners.map((listener) => listener.close(drained)));
    });
    const grpc = await listenGrpc(pipeline, context, certificate);
    listeners.push(grpc);
    const http = await listenHttp(pipeline, store, context, certificate);
    listeners.push(http);

    return {
      grpcAddress: grpc.address,
      httpUrl: `${certificate ? "https" : "http"}://${http.address}`,
      ensureAdminToken: (known) => ensureAdminToken(store, known),
    };
  },
};

/** The gate hears of this replica's changes before their callers do, and of other replicas' from NATS. */
function openGate({ name, bus }: ServiceContext, store: AccessStore): Gate {
  const gate = new Gate(store.db);
  const invalidate = (): void => gate.invalidate();
  store.onCommit(invalidate);
  bus.connection.subscribe(eventSubject(name, "*", "*"), { callback: invalidate });
  bus.onReconnect(invalidate);
  return gate;
}

function ownEndpoints(context: ServiceContext, store: AccessStore, gate: Gate): OwnEndpoints {
  const access = { ...accountHandlers(store), ...tokenHandlers(store), ...repositoryHandlers(store) };
  const sources = { bus: context.bus, peers: context.peers, gate };
  return {
    unary: new Map([
      ...endpointsOf(AccessServiceDefinition, access),
      ...endpointsOf(BoardServiceDefinition, signInHandlers(store)),
      ...endpointsOf(EventServiceDefinition, eventHandlers(sources)),
      ...endpointsOf(AdminServiceDefinition, adminHandlers(context)),
    ]),
    streams: eventStreams(sources),
  };
}
