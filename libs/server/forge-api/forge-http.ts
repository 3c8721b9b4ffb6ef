import { SpanKind } from "@opentelemetry/api";
import type { LRUCache } from "lru-cache";
import { type ZodType, z } from "zod";
import { VERSION } from "../../contracts/version.js";
import { outboundFetch, ProxyError } from "../outbound-fetch.js";
import { inChildSpan, isTraced } from "../telemetry/spans.js";
import type { Credential } from "./credential.js";
import { ForgeError, unless } from "./forge-error.js";
import { errorOf, type ForgeResponse, parseResponse } from "./forge-response.js";
import { askedPauseMs, isExhausted, type Pause } from "./rate-limit.js";
import { readTail } from "./read-tail.js";

interface ForgeRequest {
  readonly method?: string;
  readonly query?: Readonly<Record<string, string | number>>;
  readonly headers?: Readonly<Record<string, string>>;
  /** Sent as JSON, or as a form if it is a `URLSearchParams`. */
  readonly body?: unknown;
  /** False if a redirect is an error. It always is for a write, because it may lead into another repository. */
  readonly followsRedirects?: boolean;
  /** For a log: only the lines in about this many last bytes are kept, and a redirect may lead to another host. */
  readonly tailBytes?: number;
}

interface ForgeHttpOptions {
  /** The API's address, without a slash at the end. */
  readonly base: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly credential?: Credential;
  readonly pause?: Pause | undefined;
  /** Earlier responses by their address. With it, a read asks only whether its response has changed. */
  readonly cache?: LRUCache<string, ForgeResponse>;
  /** The query that asks for the largest page. */
  readonly pageSize?: Readonly<Record<string, number>>;
  /** Whether another page may follow a non-empty one. */
  hasNextPage?(headers: Headers): boolean;
  readonly signal?: AbortSignal | undefined;
}

const TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 3;

/** A client of a forge's JSON API. It sends the token only to the configured origin, even after a redirect. */
export class ForgeHttp {
  readonly #options: ForgeHttpOptions;

  constructor(options: ForgeHttpOptions) {
    this.#options = options;
  }

  async get<Value>(path: string, schema: ZodType<Value>, request?: ForgeRequest): Promise<Value> {
    return parseResponse(path, await this.send(path, request), schema);
  }

  /** Throws if it has moved. */
  async exists(path: string): Promise<boolean> {
    return (await this.send(path, { followsRedirects: false }).catch(unless("missing"))) !== undefined;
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
    const { pageSize, hasNextPage } = this.#options;
    const items: Item[] = [];
    let previous: string | undefined;
    for (let page = 1; ; page++) {
      const response = (page === 1 && first) || (await this.page(path, page, { query }));
      // Gitea returns null for an empty list. For an unpaged list, it returns the same items on every page.
      const found = parseResponse(path, response, schema) ?? [];
      if (found.length === 0 || response.text === previous) return items;
      items.push(...found);
      // A full page is unchanged when another one begins after it, so its stored headers may not tell of that one.
      const mayHaveGrown = response.isCached && found.length >= Number({ ...pageSize, ...query }.per_page);
      if (!mayHaveGrown && !hasNextPage?.(response.headers)) return items;
      previous = response.text;
    }
  }

  page(path: string, page: number, { query, headers }: ForgeRequest): Promise<ForgeResponse> {
    return this.send(path, { headers, query: { ...this.#options.pageSize, ...query, page } });
  }

  /** Returns a 2xx or 304 response, and throws a `ForgeError` for anything else. */
  async send(path: string, request: ForgeRequest = {}): Promise<ForgeResponse> {
    const { cache } = this.#options;
    if (!cache || request.method || request.headers || request.tailBytes) return this.#send(path, request);
    const { href } = this.#urlOf(path, request);
    const cached = cache.get(href);
    const headers = cached && { "if-none-match": cached.headers.get("etag") ?? "" };
    const response = await this.#send(path, { ...request, headers });
    if (cached && response.status === 304) return { ...cached, isCached: true };
    if (response.headers.has("etag")) cache.set(href, response);
    return response;
  }

  async #send(path: string, request: ForgeRequest): Promise<ForgeResponse> {
    const { pause, credential } = this.#options;
    const remainingMs = (await pause?.remainingMs()) ?? 0;
    if (remainingMs > 0) throw new ForgeError("rate_limited", "its rate limit has been reached", remainingMs);
    let response = await this.#follow(path, request);
    if (response.status === 401 && credential?.discard) {
      credential.discard();
      response = await this.#follow(path, request);
    }
    const isFine = response.status < 300 || response.status === 304;
    const error = isFine ? undefined : errorOf(`${request.method ?? "GET"} ${path}`, response);
    const pauseMs = error?.retryAfterMs || (isExhausted(response.headers) && askedPauseMs(response.headers));
    if (pauseMs) await pause?.extendTo(pauseMs);
    if (error) throw error;
    return response;
  }

  #urlOf(path: string, { query = {} }: ForgeRequest): URL {
    const url = new URL(`${this.#options.base}${path}`);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
    return url;
  }

  /** Returns the response that is no redirect, or one that may not be followed. */
  async #follow(path: string, given: ForgeRequest): Promise<ForgeResponse> {
    const { method = "GET", followsRedirects = true, tailBytes } = given;
    let url = this.#urlOf(path, given);
    for (let redirects = 0; ; redirects++) {
      const request = (): Promise<ForgeResponse> => this.#fetch(url, given);
      // The path is left out of the span, because it names a repository.
      const attributes = { "http.request.method": method, "server.address": url.hostname };
      const span = { kind: SpanKind.CLIENT, attributes };
      const response = await (isTraced() ? inChildSpan(`forge ${method}`, span, request) : request());
      const location = response.status > 300 && response.status < 400 && response.headers.get("location");
      const next = location && URL.canParse(location, url.href) && new URL(location, url);
      if (!next || method !== "GET" || !followsRedirects || redirects === MAX_REDIRECTS) return response;
      // GitHub keeps logs on another host, behind a signed address that needs no token.
      if (next.origin !== url.origin && !(tailBytes && next.protocol === url.protocol)) return response;
      url = next;
    }
  }

  async #fetch(url: URL, request: ForgeRequest): Promise<ForgeResponse> {
    const { method = "GET", body: value, tailBytes } = request;
    const { signal, base, credential } = this.#options;
    const body = value === undefined || value instanceof URLSearchParams ? value : JSON.stringify(value);
    const isOwnOrigin = url.origin === new URL(base).origin;
    const headers = {
      "user-agent": `muster/${VERSION}`,
      accept: "application/json",
      ...(typeof body === "string" && { "content-type": "application/json" }),
      ...(isOwnOrigin && this.#options.headers),
      ...(isOwnOrigin && credential && { authorization: await credential.authorization() }),
      ...request.headers,
    };
    const abort = new AbortController();
    const stop = (): void => abort.abort();
    const timer = setTimeout(stop, TIMEOUT_MS);
    signal?.addEventListener("abort", stop);
    try {
      signal?.throwIfAborted();
      const response = await outboundFetch(url, { method, headers, body, redirect: "manual", signal: abort.signal });
      const text = await (tailBytes ? readTail(response.body, tailBytes) : response.text());
      return { status: response.status, headers: new Headers([...response.headers]), text };
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof ProxyError) throw new ForgeError("failed", error.message);
      // The original error is dropped, because it can quote an invalid header, and so the token.
      const code = ((error as Error).cause as NodeJS.ErrnoException | undefined)?.code;
      throw new ForgeError("failed", `${url.origin} did not answer${code ? ` (${code})` : ""}`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", stop);
    }
  }
}
