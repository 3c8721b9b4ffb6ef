import {
  AccessServiceDefinition,
  AdminServiceDefinition,
  BoardServiceDefinition,
  EventServiceDefinition,
} from "../../libs/contracts/index.js";
import { AudienceServiceDefinition } from "../../libs/contracts/internal.js";
import { hasEvents } from "../../libs/domain/services/optional-services.js";
import { endpointsOf } from "../../libs/server/bus/call.js";
import { eventSubject } from "../../libs/server/bus/subjects.js";
import { openEventStore } from "../../libs/server/event-store/open-event-store.js";
import { keepStreamSettings } from "../../libs/server/event-store/stream-settings.js";
import type { Service, ServiceContext } from "../../libs/server/runtime/service.js";
import { accountHandlers } from "./access/account-handlers.js";
import { adoptAdminToken, ensureAdminToken } from "./access/admin-token.js";
import { Enforcer } from "./access/enforcer.js";
import { lifecycleHandlers } from "./access/lifecycle-handlers.js";
import { lookupHandlers } from "./access/lookup-handlers.js";
import { type AccessStore, accessViews } from "./access/projection.js";
import { repositoryHandlers } from "./access/repository-handlers.js";
import { activeRunFinder } from "./access/run-tokens.js";
import { accessMigrations } from "./access/tables.js";
import { tokenHandlers } from "./access/token-handlers.js";
import { adminHandlers } from "./admin/handlers.js";
import { followCertificate } from "./certificate.js";
import { eventHandlers, eventStreams } from "./events/handlers.js";
import { StreamNumbers, streamNumberMigrations } from "./events/stream-numbers.js";
import { listenGrpc } from "./grpc/server.js";
import { listenHttp } from "./http/server.js";
import { closeListeners, type Listener } from "./listening.js";
import { AccessControl } from "./pipeline/access-control.js";
import { type OwnEndpoints, Pipeline } from "./pipeline/pipeline.js";
import { redactHandlers } from "./redaction/handlers.js";
import { Redactions } from "./redaction/redactions.js";
import { redactionMigrations } from "./redaction/tables.js";
import { signInHandlers } from "./sign-in/codes.js";
import { invitationHandlers } from "./sign-in/invitations.js";
import { SingleSignOn } from "./sign-in/single-sign-on.js";
import { signInMigrations } from "./sign-in/tables.js";

export interface GatewayHandle {
  /** `host:port`. */
  readonly grpcAddress: string;
  readonly httpUrl: string;
  /** Returns `known` if it is still valid, and otherwise a new token of the account `admin`. */
  ensureAdminToken(known?: string): Promise<string>;
}

/** The only entry point: gRPC and HTTP over one pipeline. It owns accounts, tokens, repositories and roles. */
export const gatewayService: Service<GatewayHandle> = {
  name: "gateway",
  async start(context) {
    const certificate = await followCertificate(context);
    const store = await openEventStore(context, {
      migrations: { ...accessMigrations, ...signInMigrations, ...streamNumberMigrations, ...redactionMigrations },
      views: accessViews,
    });
    const singleSignOn = SingleSignOn.open(context, store);
    keepStreamSettings(context);
    if (context.settings.adminToken) await adoptAdminToken(store, context.settings.adminToken);
    const access = openAccessControl(context, store);
    const enforcer = new Enforcer(context, store.db);
    enforcer.start();
    const redactions = new Redactions(context, store);
    redactions.start();
    const pipeline = new Pipeline(access, ownEndpoints(context, store, access, enforcer, redactions), context);

    context.bus.serve(AudienceServiceDefinition, lookupHandlers(store));

    const listeners: Listener[] = [];
    context.onStop(() => closeListeners(listeners, pipeline.drain()));
    const grpc = await listenGrpc(pipeline, context, certificate);
    listeners.push(grpc);
    const http = await listenHttp(pipeline, store, singleSignOn, context, certificate);
    listeners.push(http);

    return {
      grpcAddress: grpc.address,
      httpUrl: `${certificate ? "https" : "http"}://${http.address}`,
      ensureAdminToken: (known) => ensureAdminToken(store, known),
    };
  },
};

/** The cache is cleared on this replica's commits before their callers return, and on other replicas' through NATS. */
function openAccessControl({ name, bus }: ServiceContext, store: AccessStore): AccessControl {
  const access = new AccessControl(store.db, activeRunFinder(bus));
  const invalidate = (): void => access.invalidate();
  store.onCommit(invalidate);
  bus.connection.subscribe(eventSubject(name, "*", "*"), { callback: invalidate });
  bus.onReconnect(invalidate);
  return access;
}

function ownEndpoints(
  context: ServiceContext,
  store: AccessStore,
  access: AccessControl,
  { enforce }: Enforcer,
  redactions: Redactions,
): OwnEndpoints {
  const handlers = {
    ...accountHandlers(store, enforce),
    ...invitationHandlers(store, context.settings),
    ...tokenHandlers(store, activeRunFinder(context.bus)),
    ...repositoryHandlers(store, enforce),
    ...lifecycleHandlers(store, enforce),
  };
  const feed = {
    bus: context.bus,
    peers: context.peers.filter(hasEvents),
    access,
    numbers: new StreamNumbers(store.db),
  };
  return {
    unary: new Map([
      ...endpointsOf(AccessServiceDefinition, handlers),
      ...endpointsOf(BoardServiceDefinition, signInHandlers(store)),
      ...endpointsOf(EventServiceDefinition, eventHandlers(feed)),
      ...endpointsOf(AdminServiceDefinition, {
        ...adminHandlers(context),
        ...redactHandlers(context, store.db, redactions),
      }),
    ]),
    streams: eventStreams(feed),
  };
}
