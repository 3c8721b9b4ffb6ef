import type { ZodType } from "zod";
import { VERSION } from "../../contracts/version.js";
import { ForgeError, type ForgeFault, unless } from "./forge-error.js";

export interface Answer {
  readonly status: number;
  readonly headers: Headers;
  readonly text: string;
}

export interface Request {
  readonly method?: string;
  readonly query?: Readonly<Record<string, string | number>>;
  readonly headers?: Readonly<Record<string, string>>;
  /** Sent as JSON. */
  readonly body?: unknown;
}

export interface ForgeHttpOptions {
  /** The API's address, without a slash at the end. */
  readonly base: string;
  readonly headers: Readonly<Record<string, string>>;
  /** The query that asks for the largest page. */
  readonly pageSize?: Readonly<Record<string, number>>;
  /** Whether a page that was not empty may have another after it. */
  hasNextPage?(headers: Headers): boolean;
  readonly signal?: AbortSignal | undefined;
}

const TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 3;
const USUAL_PAUSE_MS = 60_000;
const LONGEST_PAUSE_MS = 3_600_000;

const FAULTS: Readonly<Record<number, ForgeFault>> = {
  401: "bad_token",
  403: "forbidden",
  404: "missing",
  405: "not_applicable",
  410: "missing",
  412: "blocked",
};

/** A forge's JSON API. The token goes to the configured origin and to no other, whatever an answer points at. */
export class ForgeHttp {
  readonly #options: ForgeHttpOptions;

  constructor(options: ForgeHttpOptions) {
    this.#options = options;
  }

  async get<Value>(path: string, shape: ZodType<Value>, request?: Request): Promise<Value> {
    return parseAnswer(path, await this.send(path, request), shape);
  }

  async exists(path: string): Promise<boolean> {
    return (await this.send(path).catch(unless("missing"))) !== undefined;
  }

  /** Every item of a list. `first` is its first page, for a caller that had to see that page's headers. */
  async list<Item>(path: string, item: ZodType<Item>, query: Request["query"] = {}, first?: Answer): Promise<Item[]> {
    const items: Item[] = [];
    let previous: string | undefined;
    for (let page = 1; ; page++) {
      const answer = (page === 1 && first) || (await this.page(path, page, { query }));
      // Gitea writes an empty list as null, and gives every page the whole of a list that it does not page.
      const found = parseAnswer(path, answer, item.array().nullable()) ?? [];
      if (found.length === 0 || answer.text === previous) return items;
      items.push(...found);
      if (!this.#options.hasNextPage?.(answer.headers)) return items;
      previous = answer.text;
    }
  }

  page(path: string, page: number, { query, headers }: Request): Promise<Answer> {
    return this.send(path, { headers, query: { ...this.#options.pageSize, ...query, page } });
  }

  /** Gives a success or a 304, and throws for anything else. */
  async send(path: string, { method = "GET", query = {}, headers, body }: Request = {}): Promise<Answer> {
    let url = new URL(`${this.#options.base}${path}`);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
    for (let redirects = 0; ; redirects++) {
      const answer = await this.#fetch(url, method, headers, JSON.stringify(body));
      if (answer.status < 300 || answer.status === 304) return answer;
      const location = answer.status < 400 && answer.headers.get("location");
      const next = location && URL.canParse(location, url.href) && new URL(location, url);
      if (!next || next.origin !== url.origin || redirects === MAX_REDIRECTS)
        throw faultOf(`${method} ${path}`, answer);
      url = next;
    }
  }

  async #fetch(url: URL, method: string, extra: Request["headers"], body: string | undefined): Promise<Answer> {
    const { signal } = this.#options;
    const headers = {
      "user-agent": `muster/${VERSION}`,
      accept: "application/json",
      ...(body !== undefined && { "content-type": "application/json" }),
      ...this.#options.headers,
      ...extra,
    };
    const abort = new AbortController();
    const stop = (): void => abort.abort();
    const timer = setTimeout(stop, TIMEOUT_MS);
    signal?.addEventListener("abort", stop);
    try {
      signal?.throwIfAborted();
      const response = await fetch(url, { method, headers, body, redirect: "manual", signal: abort.signal });
      return { status: response.status, headers: response.headers, text: await response.text() };
    } catch (error) {
      signal?.throwIfAborted();
      // The error itself is left behind, since it repeats a header that it finds fault with.
      const code = ((error as Error).cause as NodeJS.ErrnoException | undefined)?.code;
      throw new ForgeError("failed", `${url.origin} did not answer${code ? ` (${code})` : ""}`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", stop);
    }
  }
}

function parseAnswer<Value>(path: string, { text }: Answer, shape: ZodType<Value>): Value {
  try {
    return shape.parse(JSON.parse(text));
  } catch (cause) {
    throw new ForgeError("failed", `the answer to ${path} is not what this kind of forge gives`, 0, { cause });
  }
}

function faultOf(call: string, { status, headers, text }: Answer): ForgeError {
  const message = `${call} was answered with ${status}`;
  const exhausted = headers.get("x-ratelimit-remaining") === "0";
  // GitHub's secondary limit can be a 403 that only its words tell from a lack of rights.
  const limited = exhausted || headers.has("retry-after") || /rate limit/i.test(text);
  if (status === 429 || (status === 403 && limited)) {
    return new ForgeError("rate_limited", message, pauseOf(headers, exhausted));
  }
  // Linear says so in a 400, and gives the time in milliseconds.
  if (status === 400 && text.includes('"RATELIMITED"'))
    return new ForgeError("rate_limited", message, pauseOf(headers, false));
  return new ForgeError(FAULTS[status] ?? "failed", message, 0, { status });
}

function pauseOf(headers: Headers, exhausted: boolean): number {
  const retryAfter = headers.get("retry-after") ?? "";
  const asked = [
    /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now(),
    exhausted ? Number(headers.get("x-ratelimit-reset")) * 1000 - Date.now() : 0,
    ...["requests", "complexity"].map((budget) =>
      headers.get(`x-ratelimit-${budget}-remaining`) === "0"
        ? Number(headers.get(`x-ratelimit-${budget}-reset`)) - Date.now()
        : 0,
    ),
  ];
  return Math.min(asked.find((ms) => ms > 0) ?? USUAL_PAUSE_MS, LONGEST_PAUSE_MS);
}
