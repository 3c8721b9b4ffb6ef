import { setTimeout as delay } from "node:timers/promises";
import {
  AccessServiceDefinition,
  AdminServiceDefinition,
  CaptureServiceDefinition,
  EventServiceDefinition,
  FleetServiceDefinition,
  ForgeServiceDefinition,
  MergeQueueServiceDefinition,
  ReviewGateServiceDefinition,
  RunsServiceDefinition,
  SourceServiceDefinition,
  TrackerServiceDefinition,
  TriageServiceDefinition,
  type WatchEventsRequest,
  type WatchEventsResponse,
} from "../contracts/index.js";
import { isUnavailable } from "../contracts/refusal.js";
import {
  methodPath,
  type PartialRequestOf,
  type ResponseOf,
  type ServiceDefinition,
} from "../contracts/service-definition.js";
import { type CallOptions, type ClientOptions, GrpcChannel } from "./grpc-channel.js";

/** A service's unary methods. Each returns its response, or throws a `Refusal`. */
export type ServiceClient<Service extends ServiceDefinition> = {
  readonly [Name in keyof Service["methods"] as Service["methods"][Name]["responseStream"] extends true
    ? never
    : Name]: (
    request: PartialRequestOf<Service["methods"][Name]>,
    options?: CallOptions,
  ) => Promise<ResponseOf<Service["methods"][Name]>>;
};

export interface EventClient extends ServiceClient<typeof EventServiceDefinition> {
  /** Yields events until the caller breaks out of the loop. After a lost connection it resumes at its cursor. */
  watchEvents(
    request: Partial<WatchEventsRequest>,
    options?: Pick<CallOptions, "signal">,
  ): AsyncGenerator<WatchEventsResponse, void>;
}

export interface MusterClient {
  readonly access: ServiceClient<typeof AccessServiceDefinition>;
  readonly admin: ServiceClient<typeof AdminServiceDefinition>;
  readonly capture: ServiceClient<typeof CaptureServiceDefinition>;
  readonly events: EventClient;
  readonly fleet: ServiceClient<typeof FleetServiceDefinition>;
  readonly forge: ServiceClient<typeof ForgeServiceDefinition>;
  readonly reviewGate: ServiceClient<typeof ReviewGateServiceDefinition>;
  readonly mergeQueue: ServiceClient<typeof MergeQueueServiceDefinition>;
  readonly runs: ServiceClient<typeof RunsServiceDefinition>;
  readonly sources: ServiceClient<typeof SourceServiceDefinition>;
  readonly tracker: ServiceClient<typeof TrackerServiceDefinition>;
  readonly triage: ServiceClient<typeof TriageServiceDefinition>;
  close(): void;
}

const RESUME_DELAY_MS = 250;

/**
 * Creates a gRPC client, which connects on first use.
 *
 * @example
 * const muster = createClient({ address: "127.0.0.1:7420", token });
 * const { issue, lease } = await muster.tracker.claimWork({ owner: "acme", name: "shop", wait: "60s" });
 */
export function createClient(options: ClientOptions): MusterClient {
  const channel = new GrpcChannel(options);
  return {
    access: serviceClient(channel, AccessServiceDefinition),
    admin: serviceClient(channel, AdminServiceDefinition),
    capture: serviceClient(channel, CaptureServiceDefinition),
    events: eventClient(channel),
    fleet: serviceClient(channel, FleetServiceDefinition),
    forge: serviceClient(channel, ForgeServiceDefinition),
    reviewGate: serviceClient(channel, ReviewGateServiceDefinition),
    mergeQueue: serviceClient(channel, MergeQueueServiceDefinition),
    runs: serviceClient(channel, RunsServiceDefinition),
    sources: serviceClient(channel, SourceServiceDefinition),
    tracker: serviceClient(channel, TrackerServiceDefinition),
    triage: serviceClient(channel, TriageServiceDefinition),
    close: () => channel.close(),
  };
}

function serviceClient<Service extends ServiceDefinition>(
  channel: GrpcChannel,
  service: Service,
): ServiceClient<Service> {
  const methods = Object.entries(service.methods)
    .filter(([, method]) => !method.responseStream)
    .map(([name, method]) => [
      name,
      (request: unknown, options?: CallOptions) => channel.unary(methodPath(service, method), method, request, options),
    ]);
  return Object.fromEntries(methods);
}

function eventClient(channel: GrpcChannel): EventClient {
  const unary = serviceClient(channel, EventServiceDefinition);
  const method = EventServiceDefinition.methods.watchEvents;
  const path = methodPath(EventServiceDefinition, method);
  return {
    ...unary,
    async *watchEvents(request, { signal } = {}) {
      let { cursor } = request;
      for (;;) {
        // `listEvents` retries through an outage, and turns the cursor "now" into one that a reconnect can resume from.
        const page = await unary.listEvents({ ...request, cursor, limit: 1 }, { signal });
        cursor = page.cursor;
        for (const event of page.events) yield { event, cursor };
        try {
          const responses = channel.stream(path, method, { ...request, cursor }, signal);
          for await (const response of responses as AsyncIterable<WatchEventsResponse>) {
            cursor = response.cursor;
            yield response;
          }
        } catch (error) {
          if (!isUnavailable(error)) throw error;
        }
        await delay(RESUME_DELAY_MS);
      }
    },
  };
}
