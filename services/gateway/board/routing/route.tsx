import { type ComponentProps, type MouseEvent, type ReactNode, useSyncExternalStore } from "react";
import type { IssueFilter } from "../api/types.js";
import { confirmDiscard } from "./unsaved-input.js";

/** The URL's query parameters. They determine what the board shows, so every screen can be linked to. */
export type Route = Readonly<Partial<Record<Param, string>>>;
type Param = "repo" | "view" | "id" | "file" | "ref" | "state" | "in" | "order" | "by" | "since" | keyof IssueFilter;

export function useRoute(): Route {
  return parse(useSyncExternalStore(subscribe, () => location.search));
}

/** Adds a history entry. The current `repo` and `ref` are kept unless `to` sets them. */
export function navigate(to: Route): void {
  if (!confirmDiscard()) return;
  history.pushState(null, "", hrefOf(to));
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Back and Forward cannot be cancelled. If the user keeps unsaved input, restores the URL before any view sees it. */
export function guardBackAndForward(): void {
  let shown = location.search;
  addEventListener("popstate", ({ isTrusted }) => {
    if (isTrusted && location.search !== shown && !confirmDiscard()) history.pushState(null, "", shown);
    shown = location.search;
  });
}

/** Changes some parameters without adding a history entry. */
export function updateRoute(change: Route): void {
  history.replaceState(null, "", hrefOf({ ...parse(location.search), ...change }));
  dispatchEvent(new PopStateEvent("popstate"));
}

let lastBoardRoute: Route = {};

/** Returns the route that opens a view. From another view, the board opens with the filters that it last had. */
export function routeOfView(view: string, current: Route): Route {
  if (!current.view) lastBoardRoute = current;
  const { repo, ref: _ref, ...filters } = lastBoardRoute;
  return view === "" && current.view && repo === current.repo ? filters : { view };
}

export function Link({ to, ...rest }: { to: Route } & ComponentProps<"a">): ReactNode {
  // The href depends on the current route, so the link must render again when that changes.
  useRoute();
  const onClick = (event: MouseEvent): void => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  };
  return <a {...rest} href={hrefOf(to)} onClick={onClick} />;
}

function hrefOf(to: Route): string {
  const { repo, ref } = parse(location.search);
  const params = Object.entries({ repo, ref, ...to }).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return `?${new URLSearchParams(params)}`.replaceAll("%2F", "/");
}

function parse(search: string): Route {
  return Object.fromEntries(new URLSearchParams(search));
}

function subscribe(listener: () => void): () => void {
  addEventListener("popstate", listener);
  return () => removeEventListener("popstate", listener);
}
