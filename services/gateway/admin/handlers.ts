import type { AdminServiceDefinition, RebuiltService, ServiceStatus } from "../../../libs/contracts/index.js";
import { LogServiceDefinition } from "../../../libs/contracts/internal.js";
import type { Refusal } from "../../../libs/contracts/refusal.js";
import { VERSION } from "../../../libs/contracts/version.js";
import { hasEvents, isOptionalService } from "../../../libs/domain/services/optional-services.js";
import type { Call, Handlers } from "../../../libs/server/bus/call.js";
import { isAbsent } from "../../../libs/server/bus/caller.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";

/** The timeout keeps a service that hangs from hiding the status of the others. */
const HEALTH_TIMEOUT_MS = 5_000;

export function adminHandlers({
  bus,
  peers,
}: ServiceContext): Omit<Handlers<typeof AdminServiceDefinition>, "redact" | "redactDeleted"> {
  // A deployment need not have an optional service, so one counts as down only once it has been seen.
  const expected = new Set(peers.filter((name) => !isOptionalService(name)));
  const statusOf = async (name: string, { context, signal }: Call): Promise<ServiceStatus> => {
    const health = await bus
      .client(name, LogServiceDefinition)
      .checkHealth({}, { context: { ...context, timeout_ms: HEALTH_TIMEOUT_MS }, signal })
      .then((answer) => {
        expected.add(name);
        return answer;
      })
      .catch(({ message }: Refusal) => ({ ready: false, outbox_lag: 0, problems: [message] }));
    return { name, ...health, problems: context.admin ? health.problems : [] };
  };

  return {
    getStatus: async (_request, call) => ({
      version: VERSION,
      services: (await Promise.all(peers.map((name) => statusOf(name, call)))).filter(({ name }) => expected.has(name)),
    }),

    rebuild: async (_request, call) => {
      const rebuild = async (name: string): Promise<RebuiltService[]> => {
        try {
          const rebuilt = await bus.client(name, LogServiceDefinition).rebuildViews({}, call);
          // A service with no log of its own rebuilds what it derives from others' events, and has nothing to count.
          return hasEvents(name) ? [{ name, ...rebuilt }] : [];
        } catch (error) {
          if (expected.has(name) || !isAbsent(error)) throw error;
          return [];
        }
      };
      return { services: (await Promise.all(peers.map(rebuild))).flat() };
    },
  };
}
