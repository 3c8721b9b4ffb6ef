import { SpanKind } from "@opentelemetry/api";
import { type ZodType, z } from "zod";
import { VERSION } from "../../contracts/version.js";
import { inChildSpan, isTraced } from "../telemetry/spans.js";
import { ForgeError, type ForgeErrorKind, unless } from "./forge-error.js";
import { readTail } from "./read-tail.js";

interface ForgeResponse {
  readonly status: number;
  readonly headers: Headers;
  readonly text: string;
}

interface ForgeRequest {
  readonly method?: string;
  readonly query?: Readonly<Record<string, string | number>>;
  readonly headers?: Readonly<Record<string, string>>;
  /** Sent as JSON. */
  readonly body?: unknown;
  /** For a log: only the lines in about this many last bytes are kept, and a redirect may lead to another host. */
  readonly tailBytes?: number;
}

interface ForgeHttpOptions {
  /** The API's address, without a slash at the end. */
  readonly base: string;
  readonly headers: Readonly<Record<string, string>>;
  /** The query that asks for the largest page. */
  readonly pageSize?: Readonly<Record<string, number>>;
  /** Whether another page may follow a non-empty one. */
  hasNextPage?(headers: Headers): boolean;
  readonly signal?: AbortSignal | undefined;
}

const TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 3;
const DEFAULT_RETRY_AFTER_MS = 60_000;
const MAX_RETRY_AFTER_MS = 3_600_000;

const KIND_BY_STATUS: Readonly<Record<number, ForgeErrorKind>> = {
  401: "bad_token",
  403: "forbidden",
  404: "missing",
  405: "not_applicable",
  410: "missing",
  412: "blocked",
};

/** A client of a forge's JSON API. It sends the token only to the configured origin, even after a redirect. */
export class ForgeHttp {
  readonly #options: ForgeHttpOptions;

  constructor(options: ForgeHttpOptions) {
    this.#options = options;
  }

  async get<Value>(path: string, schema: ZodType<Value>, request?: ForgeRequest): Promise<Value> {
    return parseResponse(path, await this.send(path, request), schema);
  }

  async exists(path: string): Promise<boolean> {
    return (await this.send(path).catch(unless("missing"))) !== undefined;
  }

  /** Fetches all pages of a list. Pass `first` if the first page has been fetched already. */
  list<Item>(path: string, item: ZodType<Item>, query?: ForgeRequest["query"], first?: ForgeResponse): Promise<Item[]> {
    return this.#list(path, item.array().nullable(), query, first);
  }

  /** Like `list`, for a list that is one field of each page. */
  listIn<Item>(path: string, field: string, item: ZodType<Item>, query?: ForgeRequest["query"]): Promise<Item[]> {
    return this.#list(
      path,
      z.object({ [field]: item.array().nullish() }).transform((page) => page[field] ?? null),
      query,
    );
  }

  async #list<Item>(
    path: string,
    schema: ZodType<Item[] | null>,
    query: ForgeRequest["query"],
    first?: ForgeResponse,
  ): Promise<Item[]> {
    const items: Item[] = [];
    let previous: string | undefined;
    for (let page = 1; ; page++) {
      const response = (page === 1 && first) || (await this.page(path, page, { query }));
      // Gitea returns null for an empty list. For an unpaged list, it returns the same items on every page.
      const found = parseResponse(path, response, schema) ?? [];
      if (found.length === 0 || response.text === previous) return items;
      items.push(...found);
      if (!this.#options.hasNextPage?.(response.headers)) return items;
      previous = response.text;
    }
  }

  page(path: string, page: number, { query, headers }: ForgeRequest): Promise<ForgeResponse> {
    return this.send(path, { headers, query: { ...this.#options.pageSize, ...query, page } });
  }

  /** Returns a 2xx or 304 response, and throws a `ForgeError` for anything else. */
  async send(path: string, given: ForgeRequest = {}): Promise<ForgeResponse> {
    const { method = "GET", query = {}, tailBytes } = given;
    let url = new URL(`${this.#options.base}${path}`);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
    for (let redirects = 0; ; redirects++) {
      const request = (): Promise<ForgeResponse> => this.#fetch(url, given);
      // The path is left out of the span, because it names a repository.
      const attributes = { "http.request.method": method, "server.address": url.hostname };
      const span = { kind: SpanKind.CLIENT, attributes };
      const response = await (isTraced() ? inChildSpan(`forge ${method}`, span, request) : request());
      if (response.status < 300 || response.status === 304) return response;
      const location = response.status < 400 && response.headers.get("location");
      const next = location && URL.canParse(location, url.href) && new URL(location, url);
      // GitHub keeps logs on another host, behind a signed address that needs no token.
      const isAllowed = next && (next.origin === url.origin || (tailBytes && next.protocol === url.protocol));
      if (!next || !isAllowed || redirects === MAX_REDIRECTS) throw errorOf(`${method} ${path}`, response);
      url = next;
    }
  }

  async #fetch(
    url: URL,
    { method = "GET", headers: extra, body: value, tailBytes }: ForgeRequest,
  ): Promise<ForgeResponse> {
    const { signal, base } = this.#options;
    const body: string | undefined = JSON.stringify(value);
    const headers = {
      "user-agent": `muster/${VERSION}`,
      accept: "application/json",
      ...(body !== undefined && { "content-type": "application/json" }),
      ...(url.origin === new URL(base).origin && this.#options.headers),
      ...extra,
    };
    const abort = new AbortController();
    const stop = (): void => abort.abort();
    const timer = setTimeout(stop, TIMEOUT_MS);
    signal?.addEventListener("abort", stop);
    try {
      signal?.throwIfAborted();
      const response = await fetch(url, { method, headers, body, redirect: "manual", signal: abort.signal });
      const text = await (tailBytes ? readTail(response.body, tailBytes) : response.text());
      return { status: response.status, headers: response.headers, text };
    } catch (error) {
      signal?.throwIfAborted();
      // The original error is dropped, because it can quote an invalid header, and so the token.
      const code = ((error as Error).cause as NodeJS.ErrnoException | undefined)?.code;
      throw new ForgeError("failed", `${url.origin} did not answer${code ? ` (${code})` : ""}`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", stop);
    }
  }
}

function parseResponse<Value>(path: string, { text }: ForgeResponse, schema: ZodType<Value>): Value {
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    throw new ForgeError("failed", `the response to ${path} is not in this forge's format`, 0, { cause });
  }
}

function errorOf(call: string, { status, headers, text }: ForgeResponse): ForgeError {
  const message = `${call} was answered with ${status}`;
  const exhausted = headers.get("x-ratelimit-remaining") === "0";
  // GitHub's secondary rate limit can be a 403 that differs from a permission error only in its text.
  const limited = exhausted || headers.has("retry-after") || /rate limit/i.test(text);
  if (status === 429 || (status === 403 && limited)) {
    return new ForgeError("rate_limited", message, retryAfterOf(headers, exhausted));
  }
  // Linear reports a rate limit as a 400, with its reset time in milliseconds.
  if (status === 400 && text.includes('"RATELIMITED"'))
    return new ForgeError("rate_limited", message, retryAfterOf(headers, false));
  return new ForgeError(KIND_BY_STATUS[status] ?? "failed", message, 0, { status });
}

function retryAfterOf(headers: Headers, exhausted: boolean): number {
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
  return Math.min(asked.find((ms) => ms > 0) ?? DEFAULT_RETRY_AFTER_MS, MAX_RETRY_AFTER_MS);
}
