import { Refusal } from "../../../libs/contracts/refusal.js";
import type { Bus } from "../../../libs/server/bus/bus.js";
import type { ForgeConfig } from "../../../libs/server/config/forges.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import { ForgeError } from "../../../libs/server/forge-api/forge-error.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { findAudience } from "../audience.js";
import type { Forge } from "../forge-clients/forge.js";
import { isSameLogin } from "../forge-clients/mentions.js";
import { openForge } from "../forge-clients/open-forge.js";
import type { Arrival } from "../notifications/triage.js";

/** Where a forge repository's notifications go. */
export interface Home {
  readonly stream: StreamName;
  readonly surfaceTo: string;
  /** That account exists, and can see the repository. */
  readonly isSeen: boolean;
}

/** One forge of the operator's configuration, with its secrets. */
export class ForgeConnection {
  readonly forge: Forge;
  readonly hasToken: boolean;
  /** Empty when there is none. */
  readonly webhookSecret: string;
  readonly #bus: Bus;
  #login: string | undefined;

  constructor(
    readonly name: string,
    readonly config: ForgeConfig,
    { env, closing, bus }: ServiceContext,
  ) {
    const token = env[config.token_env]?.trim() ?? "";
    this.forge = openForge(config, token, closing);
    this.hasToken = token !== "";
    this.webhookSecret = env[config.webhook_secret_env ?? ""]?.trim() ?? "";
    this.#bus = bus;
  }

  /** Asks the forge whose token this is, which also shows whether it still works. */
  async identify(): Promise<string> {
    if (!this.hasToken) throw new ForgeError("bad_token", "the variable is not set");
    this.#login = await this.forge.whoAmI();
    return this.#login;
  }

  async login(): Promise<string> {
    return this.#login ?? this.identify();
  }

  /** @param repository One of the configured ones, by the forge's name for it. */
  async homeOf(repository: string): Promise<Home> {
    const { surface_to, repositories } = this.config;
    const { stream, accounts } = await findAudience(this.#bus, repositories.get(repository) ?? "", [surface_to]);
    return { stream, surfaceTo: accounts.get(surface_to) ?? surface_to, isSeen: accounts.has(surface_to) };
  }

  /** What the forge says of the actor of a notification that came through the API. */
  async vouchFor(repository: string, actor: string): Promise<Pick<Arrival, "own" | "writer" | "surfaceTo">> {
    try {
      const own = isSameLogin(actor, await this.login());
      const writer = own || (actor !== "" && (await this.forge.canWrite(repository, actor)));
      return { own, writer, surfaceTo: (await this.homeOf(repository)).surfaceTo };
    } catch (cause) {
      if (!(cause instanceof ForgeError)) throw cause;
      const message = `The forge ${this.name} cannot be asked about the actor: try again, and see "muster status" if it lasts.`;
      throw new Refusal("unavailable", message, {}, { cause });
    }
  }
}
