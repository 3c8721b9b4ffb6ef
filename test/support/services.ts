import { onTestFinished } from "vitest";
import { Bus } from "../../libs/server/bus/bus.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { type Service, startService } from "../../libs/server/runtime/service.js";
import { loadSettings } from "../../libs/server/runtime/settings.js";
import type { Servers } from "./servers.js";

/** Runs a service in this process until the test ends. */
export async function runService<Handle>({ natsUrl }: Servers, databaseUrl: string, service: Service<Handle>) {
  const options = { settings: loadSettings({}), peers: [], logger: createLogger("silent") };
  const running = await startService(service, { ...options, databaseUrl, natsUrl });
  onTestFinished(running.stop);
  return running;
}

/** Connects to NATS as a service until the test ends. */
export async function connectBus({ natsUrl }: Servers, service: string) {
  const bus = await Bus.connect(service, natsUrl, createLogger("silent"));
  onTestFinished(() => bus.close());
  return bus;
}
