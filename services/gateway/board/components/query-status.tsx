import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Pages } from "../api/hooks.js";
import { hasReason } from "../api/post.js";
import { Button } from "./button.js";

type Query<Data> = Pick<UseQueryResult<Data>, "error"> & { data: Data | undefined; refetch(): unknown };

/** Renders a query's data, error or loading state. While the server is unavailable, the last data stays. */
export function Loaded<Data>(props: { query: Query<Data>; children: (data: Data) => ReactNode }): ReactNode {
  const { data, error } = props.query;
  if (error && (data === undefined || !hasReason(error, "unavailable"))) return <QueryError query={props.query} />;
  return data === undefined ? <Loading /> : props.children(data);
}

export function Loading(): ReactNode {
  return <output className="loading">Loading…</output>;
}

export function QueryError({ query }: { query: Query<unknown> }): ReactNode {
  return (
    <div className="empty" role="alert">
      <CircleAlert />
      <p>{query.error?.message}</p>
      <Button label="Try again" onClick={() => query.refetch()} />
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

export function ErrorMessage({ error }: { error: Error | null }): ReactNode {
  return (
    error && (
      <p className="error" role="alert">
        {error.message}
      </p>
    )
  );
}

export function LoadMore({
  pages,
  children = "Show more",
}: {
  pages: Pages<unknown>;
  children?: ReactNode;
}): ReactNode {
  const fetchMore = async (): Promise<void> => {
    // Fetching the next page would cancel a running refetch of the earlier pages, so wait for that first.
    if (pages.isRefetching) await pages.refetch({ cancelRefetch: false });
    await pages.fetchNextPage();
  };
  return (
    pages.hasNextPage && (
      <Button label={pages.isFetchingNextPage ? "Loading…" : children} className="more" onClick={fetchMore} />
    )
  );
}
