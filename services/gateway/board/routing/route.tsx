import { type ComponentProps, type MouseEvent, type ReactNode, useSyncExternalStore } from "react";
import { mayDiscard } from "./unsaved-input.js";

/** All that says what the board shows. It is the address's query, so every sight can be linked to. */
export type Address = Readonly<
  Partial<
    Record<
      | "repo"
      | "view"
      | "id"
      | "ref"
      | "state"
      | "q"
      | "in"
      | "status"
      | "type"
      | "priority"
      | "assignee"
      | "label"
      | "ready",
      string
    >
  >
>;

export function useAddress(): Address {
  return parse(useSyncExternalStore(subscribe, () => location.search));
}

/** Goes to another sight, in the same repository and at the same time unless it names others. */
export function go(to: Address): void {
  if (!mayDiscard()) return;
  history.pushState(null, "", hrefOf(to));
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Back and Forward cannot be stopped, so a step that is refused is undone before any view hears of it. */
export function guardBrowserSteps(): void {
  let shown = location.search;
  addEventListener("popstate", ({ isTrusted }) => {
    if (isTrusted && location.search !== shown && !mayDiscard()) history.pushState(null, "", shown);
    shown = location.search;
  });
}

/** Changes part of the address, and leaves no step for the back button. */
export function amend(change: Address): void {
  history.replaceState(null, "", hrefOf({ ...parse(location.search), ...change }));
  dispatchEvent(new PopStateEvent("popstate"));
}

export function Link({ to, ...rest }: { to: Address } & ComponentProps<"a">): ReactNode {
  useAddress();
  const follow = (event: MouseEvent): void => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(to);
  };
  return <a {...rest} href={hrefOf(to)} onClick={follow} />;
}

function hrefOf(to: Address): string {
  const { repo, ref } = parse(location.search);
  const given = Object.entries({ repo, ref, ...to }).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return `?${new URLSearchParams(given)}`.replaceAll("%2F", "/");
}

function parse(search: string): Address {
  return Object.fromEntries(new URLSearchParams(search));
}

function subscribe(listener: () => void): () => void {
  addEventListener("popstate", listener);
  return () => removeEventListener("popstate", listener);
}
