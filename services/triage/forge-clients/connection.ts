import { maskSecrets } from "../../../libs/common/text/secrets.js";
import { repositoryArchived } from "../../../libs/domain/access/archived.js";
import type { Bus } from "../../../libs/server/bus/bus.js";
import type { ForgeConfig } from "../../../libs/server/config/forges.js";
import { lookUpRepository } from "../../../libs/server/event-store/look-up-repository.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import { ForgeError } from "../../../libs/server/forge-api/forge-error.js";
import { GithubApp } from "../../../libs/server/forge-api/github-app.js";
import type { Pause } from "../../../libs/server/forge-api/rate-limit.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { ConflictSightings } from "../model/forge/conflict-sightings.js";
import { isSameLogin } from "../model/forge/mentions.js";
import type { Forge } from "./forge.js";
import { gitea } from "./gitea.js";
import { github, githubAsApp } from "./github.js";
import { gitlab } from "./gitlab.js";

const CLIENTS = { github, gitea, forgejo: gitea, gitlab };

/** Where a forge repository's notifications go in Muster. */
interface Destination {
  readonly stream: StreamName;
  /** The account whose inbox gets the notifications that need a person. */
  readonly surfaceTo: string;
  /** True if that account exists and can see the repository. */
  readonly hasAccess: boolean;
}

/** One forge of the operator's configuration, with its secrets. */
export class ForgeConnection {
  readonly forge: Forge;
  readonly #hasToken: boolean;
  /** What to do if the forge refuses Muster's token. */
  readonly tokenAdvice: string;
  /** Empty if no secret is configured. */
  readonly webhookSecret: string;
  /** Hides the server's own secrets, and tokens of known forms. */
  readonly mask: (text: string) => string;
  readonly conflicts = new ConflictSightings();
  readonly #bus: Bus;
  #login: string | undefined;

  constructor(
    readonly name: string,
    readonly config: ForgeConfig,
    { env, closing, bus }: ServiceContext,
    pause: Pause,
  ) {
    const { kind, url, app, token_env = "", webhook_secret_env = "" } = config;
    const variable = app?.private_key_env ?? token_env;
    const secret = env[variable]?.trim() ?? "";
    const server = { url, signal: closing, pause };
    this.forge = app ? githubAsApp(server, new GithubApp(server, app, secret)) : CLIENTS[kind](server, secret);
    this.#hasToken = secret !== "";
    this.tokenAdvice = app
      ? `check the App's id, installation and permissions, and its key in ${variable}`
      : `put a working token in ${variable}`;
    this.webhookSecret = env[webhook_secret_env]?.trim() ?? "";
    this.mask = (text) => maskSecrets(text, env, [variable, webhook_secret_env]);
    this.#bus = bus;
  }

  /** Asks the forge for the token's login, which also checks that the token still works. */
  async identify(): Promise<string> {
    if (!this.#hasToken) throw new ForgeError("bad_token", "the variable is not set");
    this.#login = await this.forge.whoAmI();
    return this.#login;
  }

  async login(): Promise<string> {
    return this.#login ?? this.identify();
  }

  /** @param remote A configured repository, by its name on the forge. */
  async destinationOf(remote: string): Promise<Destination> {
    const { surface_to, repositories } = this.config;
    const request = { repository: repositories.get(remote), accounts: [surface_to] };
    const { stream, readers, archived } = await lookUpRepository(this.#bus, request);
    if (archived) throw repositoryArchived(stream.full_name);
    return { stream, surfaceTo: readers.get(surface_to) ?? surface_to, hasAccess: readers.has(surface_to) };
  }

  /** Whether the login is Muster's own, or has write access to the repository. An empty login has none. */
  async isWriter(repository: string, login: string): Promise<boolean> {
    return isSameLogin(login, await this.login()) || (login !== "" && (await this.forge.canWrite(repository, login)));
  }
}
