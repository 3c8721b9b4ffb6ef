import * as z from "zod";
import { VERSION } from "../../../contracts/version.js";
import { TurnError } from "../errors.js";
import { readJson } from "../json.js";
import { AGENT_GRACE_MS, type ProgramOptions, type RunningProgram, readLines, withProgram } from "../program.js";

const messageSchema = z.object({
  id: z.union([z.number(), z.string()]).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});

type Message = z.output<typeof messageSchema>;

export interface AppServerOptions extends ProgramOptions {
  onNotification?(method: string, params: unknown): void;
  /** Answers a request from Codex. Returning undefined rejects the request. */
  onRequest?(method: string, params: unknown): Promise<object> | undefined;
}

const METHOD_NOT_FOUND = -32601;

/** A client of `codex app-server`, which speaks JSON-RPC in lines but leaves out the `jsonrpc` member. */
export class AppServer {
  /** Rejects when the program has ended. */
  readonly ended: Promise<never>;
  readonly #pending = new Map<unknown, (answer: Message) => void>();
  #lastId = 0;

  constructor(
    private readonly program: RunningProgram,
    private readonly options: AppServerOptions,
  ) {
    this.ended = program.exit.then(({ failure }) => Promise.reject(new TurnError(failure ?? "it ended early")));
    this.ended.catch(() => {});
    readLines(program, (line) => this.#read(readJson(line, messageSchema) ?? {}));
  }

  async request<Result>(method: string, params: object, schema: z.ZodType<Result>): Promise<Result> {
    const id = ++this.#lastId;
    const answered = new Promise<Message>((resolve) => this.#pending.set(id, resolve));
    this.#send({ id, method, params });
    const { result, error } = await Promise.race([answered, this.ended]);
    if (error) throw new TurnError(error.message);
    const read = schema.safeParse(result);
    if (!read.success) throw new TurnError(`its answer to ${method} has an unknown format`);
    return read.data;
  }

  notify(method: string): void {
    this.#send({ method });
  }

  #send(message: object): void {
    this.program.stdin.write(`${JSON.stringify(message)}\n`);
  }

  #read(message: Message): void {
    const { id, method, params } = message;
    if (!method) {
      this.#pending.get(id)?.(message);
    } else if (id === undefined) {
      this.options.onNotification?.(method, params);
    } else {
      const answer = this.options.onRequest?.(method, params);
      if (answer) void answer.then((result) => this.#send({ id, result }));
      else this.#send({ id, error: { code: METHOD_NOT_FOUND, message: "Nobody can answer: the work is unattended." } });
    }
  }
}

/** Starts Codex's app server, signed in as `codex exec` would be, and keeps it running while `use` talks to it. */
export function withAppServer<Value>(
  command: readonly string[],
  options: AppServerOptions,
  use: (server: AppServer) => Promise<Value>,
): Promise<Value> {
  const apiKey = options.env.CODEX_API_KEY?.trim();
  // An ephemeral store keeps the key from replacing the sign-in that the user has saved.
  const inMemory = apiKey ? ["-c", 'cli_auth_credentials_store="ephemeral"'] : [];
  const started = [...command, ...inMemory, "app-server"];
  return withProgram(started, { ...options, graceMs: AGENT_GRACE_MS }, async (program) => {
    const server = new AppServer(program, options);
    const hello = { clientInfo: { name: "muster", version: VERSION }, capabilities: { experimentalApi: true } };
    await server.request("initialize", hello, z.unknown());
    server.notify("initialized");
    if (apiKey) await server.request("account/login/start", { type: "apiKey", apiKey }, z.unknown());
    return use(server);
  });
}
