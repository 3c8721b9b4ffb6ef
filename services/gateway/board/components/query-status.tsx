import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Pages } from "../api/hooks.js";
import { isRefused } from "../api/post.js";

type Query<Data> = Pick<UseQueryResult<Data>, "error"> & { data: Data | undefined; refetch(): unknown };

/** Shows an answer once it is there. While the server is away, the last one stays. */
export function Loaded<Data>(props: { query: Query<Data>; children: (data: Data) => ReactNode }): ReactNode {
  const { data, error } = props.query;
  if (error && (data === undefined || !isRefused(error, "unavailable"))) return <Failure query={props.query} />;
  return data === undefined ? <Loading /> : props.children(data);
}

export function Loading(): ReactNode {
  return <output className="loading">Loading…</output>;
}

export function Failure({ query }: { query: Query<unknown> }): ReactNode {
  return (
    <div className="empty" role="alert">
      <CircleAlert />
      <p>{query.error?.message}</p>
      <button type="button" onClick={() => query.refetch()}>
        Try again
      </button>
    </div>
  );
}

export function Empty({ Icon, title, children }: { Icon?: LucideIcon; title: string; children: ReactNode }): ReactNode {
  return (
    <div className="empty">
      {Icon && <Icon />}
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

/** Why a write was refused, in the server's words. */
export function Problem({ error }: { error: Error | null }): ReactNode {
  return (
    error && (
      <p className="problem" role="alert">
        {error.message}
      </p>
    )
  );
}

export function More({ pages, children = "Show more" }: { pages: Pages<unknown>; children?: ReactNode }): ReactNode {
  const fetchMore = async (): Promise<void> => {
    // Asking for the next page would cancel a refresh of those before it.
    if (pages.isRefetching) await pages.refetch({ cancelRefetch: false });
    await pages.fetchNextPage();
  };
  return (
    pages.hasNextPage && (
      <button type="button" className="more" onClick={fetchMore}>
        {pages.isFetchingNextPage ? "Loading…" : children}
      </button>
    )
  );
}
