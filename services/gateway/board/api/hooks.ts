import {
  keepPreviousData,
  type UseInfiniteQueryResult,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { call, type JsonRequest, type JsonResponse, type MethodName } from "./call.js";
import { refresh } from "./query-client.js";
import { useRepository } from "./repository.js";

// Each of these hooks calls an RPC in the repository that is open.

interface ReadOptions {
  readonly enabled?: boolean;
}

export type Pages<Page> = UseInfiniteQueryResult<Page[]>;

export interface Write<Name extends MethodName> {
  send(request: JsonRequest<Name>, onDone?: (answer: JsonResponse<Name>) => void): void;
  readonly isPending: boolean;
  readonly error: Error | null;
}

/** While a changed request is under way, the answer to the one before stays on the screen. */
export function useRead<Name extends MethodName>(
  method: Name,
  request: JsonRequest<Name>,
  { enabled = true }: ReadOptions = {},
): UseQueryResult<JsonResponse<Name>> {
  const { owner, name } = useRepository();
  return useQuery({
    queryKey: [method, owner, name, request],
    queryFn: ({ signal }) => call(method, Object.assign({ owner, name }, request), signal),
    placeholderData: keepPreviousData,
    enabled,
  });
}

export function usePages<Name extends MethodName>(
  method: Name,
  request: JsonRequest<Name> & { page_token?: string },
  { enabled = true }: ReadOptions = {},
): Pages<JsonResponse<Name>> {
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

/** A write's retries share one `request_id`, so they cannot repeat it. */
export function useWrite<Name extends MethodName>(method: Name): Write<Name> {
  const { owner, name } = useRepository();
  const { mutate, isPending, error } = useMutation({
    mutationFn: async ([request, onDone]: Parameters<Write<Name>["send"]>) => {
      const answer = await call(method, request);
      await refresh();
      // Not through `mutate`'s own callback, which is dropped when the refresh has taken the control away.
      onDone?.(answer);
    },
  });
  return {
    send(request, onDone) {
      if (!isPending) mutate([Object.assign({ owner, name, request_id: newRequestId() }, request), onDone]);
    },
    isPending,
    error,
  };
}

/** `crypto.randomUUID` is missing on a page that comes over plain HTTP from another machine. */
function newRequestId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
