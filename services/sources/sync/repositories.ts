import { AudienceServiceDefinition } from "../../../libs/contracts/internal.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import type { Bus, BusClient } from "../../../libs/server/bus/bus.js";
import { systemContext } from "../../../libs/server/bus/call.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";

/** Finds the repositories that the configuration names. One may be created long after the service has started. */
export class Repositories {
  readonly #gateway: BusClient<typeof AudienceServiceDefinition>;
  readonly #found = new Map<string, StreamName>();

  constructor(bus: Bus) {
    this.#gateway = bus.client("gateway", AudienceServiceDefinition);
  }

  async find(repository: string): Promise<StreamName | undefined> {
    if (this.#found.has(repository)) return this.#found.get(repository);
    try {
      const answer = await this.#gateway.findAudience({ repository }, { context: systemContext() });
      this.#found.set(repository, { id: answer.repository_id, full_name: answer.repository });
    } catch (error) {
      if (!(error instanceof Refusal && error.reason === "repository_not_found")) throw error;
    }
    return this.#found.get(repository);
  }
}
