import { createHash } from "node:crypto";
import type { Actor } from "../../contracts/index.js";
import { CallContext, type RepositoryAccess, type VisibleRepositories } from "../../contracts/internal.js";
import { Refusal } from "../../contracts/refusal.js";
import {
  type MethodDefinition,
  methodPath,
  type RequestOf,
  type ResponseOf,
  type ServiceDefinition,
} from "../../contracts/service-definition.js";

/** A call as it arrives, before its request is decoded. */
export interface IncomingCall {
  readonly id: string;
  readonly context: CallContext;
  /** Aborted when the caller cancels the call or its deadline passes. */
  readonly signal: AbortSignal;
}

/** What a handler knows about the call that it is answering. */
export interface Call extends IncomingCall {
  readonly actor: Actor;
  /** Reading this throws for a call that named no repository. */
  readonly repository: RepositoryAccess;
  /** Empty for a read, and for a write whose caller will not retry. */
  readonly requestId: string;
  /** Returns a hash that is equal for two calls exactly when their requests are the same. */
  fingerprint(): Buffer;
  canSee(repositoryId: string): boolean;
}

/** One function for each unary method of a service. A handler reports an error by throwing a `Refusal`. */
export type Handlers<Service extends ServiceDefinition> = {
  readonly [Name in keyof Service["methods"] as Service["methods"][Name]["responseStream"] extends true
    ? never
    : Name]: (
    request: RequestOf<Service["methods"][Name]>,
    call: Call,
  ) => Promise<ResponseOf<Service["methods"][Name]>>;
};

/** A handler wrapped in its codecs: it takes and returns bytes. */
export type Endpoint = (request: Uint8Array, call: IncomingCall) => Promise<Uint8Array>;

const MAX_REQUEST_ID_LENGTH = 200;

/** The context of a call that a service makes for itself, and not for some account. */
export function systemContext(): CallContext {
  return CallContext.fromPartial({ actor: {}, admin: true, visible: { all: true } });
}

/** Wraps each handler in its method's codecs. The result is keyed by method path. */
export function endpointsOf<Service extends ServiceDefinition>(
  service: Service,
  handlers: Handlers<Service>,
): Map<string, Endpoint> {
  const untyped = handlers as Record<string, (request: unknown, call: Call) => Promise<unknown>>;
  const endpoints = new Map<string, Endpoint>();
  for (const [name, method] of Object.entries(service.methods)) {
    const handler = untyped[name];
    if (!handler) continue;
    const path = methodPath(service, method);
    endpoints.set(path, async (bytes, incoming) => {
      const request = decodeRequest(method, bytes);
      const response = await handler(request, describeCall(incoming, path, method, request));
      return method.responseType.encode(response).finish();
    });
  }
  return endpoints;
}

type AnyRequest = { readonly request_id?: string };

export function decodeRequest(method: MethodDefinition, bytes: Uint8Array): AnyRequest {
  let request: AnyRequest;
  try {
    request = method.requestType.decode(bytes) as AnyRequest;
  } catch (cause) {
    const message = `The request is not a valid ${method.name}Request: encode it from Muster's proto files.`;
    throw new Refusal("invalid_argument", message, {}, { cause });
  }
  if ((request.request_id ?? "").length > MAX_REQUEST_ID_LENGTH) {
    const message = `request_id is over ${MAX_REQUEST_ID_LENGTH} characters: use a UUID.`;
    throw new Refusal("invalid_argument", message, { field: "request_id" });
  }
  return request;
}

function describeCall(incoming: IncomingCall, path: string, method: MethodDefinition, request: AnyRequest): Call {
  const { id, context, signal } = incoming;
  const { actor, repository, visible } = context;
  return {
    id,
    context,
    signal,
    actor: actor ?? { account: "", label: "" },
    requestId: request.request_id ?? "",
    get repository(): RepositoryAccess {
      if (!repository) throw new Error(`${path} needs a repository, and its call has none`);
      return repository;
    },
    fingerprint: () => {
      // The hash uses the repository's id, because a retry may spell `owner` and `name` in another letter case.
      const content = repository ? { ...request, owner: "", name: "" } : request;
      return createHash("sha256")
        .update(`${path} ${repository?.id ?? ""} `)
        .update(method.requestType.encode(content).finish())
        .digest();
    },
    canSee: (other) => other === repository?.id || (visible !== undefined && isVisible(visible, other)),
  };
}

function isVisible({ all, ids, deleted_ids }: VisibleRepositories, id: string): boolean {
  return all ? !deleted_ids.includes(id) : ids.includes(id);
}
