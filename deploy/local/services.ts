import type { Service } from "../../libs/server/runtime/service.js";

/** Every service, in the order in which they start. They stop in reverse, so the gateway stops taking calls first. */
export const SERVICES = {
  "tracker-projection": async () => (await import("../../services/tracker-projection/service.js")).trackerService,
  capture: async () => (await import("../../services/capture/service.js")).captureService,
  "review-gate": async () => (await import("../../services/review-gate/service.js")).reviewGateService,
  triage: async () => (await import("../../services/triage/service.js")).triageService,
  sources: async () => (await import("../../services/sources/service.js")).sourcesService,
  runs: async () => (await import("../../services/runs/service.js")).runsService,
  "merge-queue": async () => (await import("../../services/merge-queue/service.js")).mergeQueueService,
  gateway: async () => (await import("../../services/gateway/service.js")).gatewayService,
} satisfies Record<string, () => Promise<Service<unknown>>>;

export type ServiceName = keyof typeof SERVICES;

export const SERVICE_NAMES = Object.keys(SERVICES) as readonly ServiceName[];

export type GatewayHandle = Awaited<ReturnType<Awaited<ReturnType<typeof SERVICES.gateway>>["start"]>>;
