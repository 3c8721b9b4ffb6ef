import {
  keepPreviousData,
  type UseInfiniteQueryResult,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { call } from "./call.js";
import { hasReason } from "./post.js";
import { refresh } from "./query-client.js";
import { useRepository } from "./repository.js";
import type { ApiRequest, ApiResponse, MethodName } from "./types.js";

// These hooks add the owner and name of the current repository to each request.

export type Pages<Page> = UseInfiniteQueryResult<Page[]>;

export interface Write<Name extends MethodName> {
  send(request: ApiRequest<Name>, onDone?: (response: ApiResponse<Name>) => void): void;
  readonly isPending: boolean;
  readonly error: Error | null;
  clearError(): void;
}

interface ReadOptions {
  readonly enabled?: boolean;
  /** For data that changes without an event: it is read again when `version` changes, or every `pollMs`. */
  readonly version?: string;
  readonly pollMs?: number;
}

/** When the request changes, the previous response stays on screen until the new one arrives. */
export function useRead<Name extends MethodName>(
  method: Name,
  request: ApiRequest<Name>,
  { enabled = true, version, pollMs }: ReadOptions = {},
): UseQueryResult<ApiResponse<Name>> {
  const { owner, name } = useRepository();
  return useQuery({
    queryKey: [method, owner, name, request, version],
    refetchInterval: pollMs,
    ...(version !== undefined && { gcTime: 0, meta: { ignoresEvents: true } }),
    queryFn: ({ signal }) => call(method, Object.assign({ owner, name }, request), signal),
    placeholderData: keepPreviousData,
    enabled,
  });
}

export function usePages<Name extends MethodName>(
  method: Name,
  request: ApiRequest<Name> & { page_token?: string },
  { enabled = true } = {},
): Pages<ApiResponse<Name>> {
  const { owner, name } = useRepository();
  return useInfiniteQuery({
    queryKey: [method, owner, name, request, "pages"],
    queryFn: ({ pageParam, signal }) =>
      call<Name>(method, Object.assign({ owner, name }, request, { page_token: pageParam }), signal),
    initialPageParam: request.page_token ?? "",
    getNextPageParam: (page) => (page as { next_page_token?: string }).next_page_token || undefined,
    select: ({ pages }) => pages,
    placeholderData: keepPreviousData,
    enabled,
  });
}

/**
 * Retries of a write share one `request_id`, so the server applies the write only once. That includes the user sending
 * the same write again after its response was lost.
 */
export function useWrite<Name extends MethodName>(method: Name): Write<Name> {
  const { owner, name } = useRepository();
  const last = useRef({ content: "", request_id: "", isUnanswered: false });
  const { mutate, isPending, error, reset } = useMutation({
    mutationFn: async ([request, onDone]: Parameters<Write<Name>["send"]>) => {
      const response = await call(method, request);
      await refresh();
      // React Query would skip a callback passed to `mutate` if the refresh had unmounted the component.
      onDone?.(response);
    },
    onSettled: (_response, failure) => {
      last.current.isUnanswered = hasReason(failure, "unavailable");
    },
  });
  // An error is about one attempt, so it is removed when the user presses any button.
  useEffect(() => {
    if (!error) return;
    const listen = ({ target }: Event): void => void (target instanceof Element && target.closest("button") && reset());
    addEventListener("click", listen, { capture: true });
    return () => removeEventListener("click", listen, { capture: true });
  }, [error, reset]);
  return {
    send(request, onDone) {
      if (isPending) return;
      const content = JSON.stringify(request);
      const isRepeat = last.current.isUnanswered && last.current.content === content;
      const request_id = isRepeat ? last.current.request_id : newRequestId();
      last.current = { content, request_id, isUnanswered: false };
      mutate([Object.assign({ owner, name, request_id }, request), onDone]);
    },
    clearError: () => void (error && reset()),
    isPending,
    error,
  };
}

/** Avoids `crypto.randomUUID`, which browsers omit on plain HTTP pages from other hosts. */
function newRequestId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
