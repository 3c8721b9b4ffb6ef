import { useEffect, useState } from "react";
import { call } from "./call.js";
import { refresh } from "./query-client.js";

export type ConnectionState = "connecting" | "live" | "reconnecting";
type SetState = (state: ConnectionState) => void;

/** Proxies commonly time out an idle request after a minute, so a long poll stays well below that. */
const LONG_POLL_WAIT = "25s";
const REFRESH_INTERVAL_MS = 250;
const RETRY_DELAY_MS = 2_000;

/** Refreshes the screen on events. A hidden tab disconnects, since browsers allow only six connections per host. */
export function useLiveUpdates(owner: string, name: string): ConnectionState {
  const [state, setState] = useState<ConnectionState>("connecting");
  useEffect(() => whileVisible((signal) => follow(owner, name, signal, setState)), [owner, name]);
  return state;
}

/** Starts `task` whenever the tab becomes visible, and aborts it when it is hidden. Returns a function that ends this. */
export function whileVisible(task: (signal: AbortSignal) => Promise<void>): () => void {
  let controller = new AbortController();
  const restart = (): void => {
    controller.abort();
    controller = new AbortController();
    if (!document.hidden) void task(controller.signal);
  };
  restart();
  document.addEventListener("visibilitychange", restart);
  return () => {
    document.removeEventListener("visibilitychange", restart);
    controller.abort();
  };
}

/**
 * Each iteration takes a cursor for "now", refetches the queries, and then waits for any later event. So no change is
 * missed, and a large import or a server restart costs no more than a single edit.
 */
async function follow(owner: string, name: string, signal: AbortSignal, setState: SetState): Promise<void> {
  while (!signal.aborted) {
    try {
      const { cursor } = await call("EventService/ListEvents", { owner, name, cursor: "now", limit: 1 }, signal);
      const refreshed = refresh();
      setState("live");
      await Promise.all([refreshed, sleep(REFRESH_INTERVAL_MS)]);
      const next = { owner, name, cursor, limit: 1, wait: LONG_POLL_WAIT };
      while ((await call("EventService/ListEvents", next, signal)).events.length === 0);
    } catch {
      if (signal.aborted) return;
      setState("reconnecting");
      // The feed fails if any one service is down, but the other services may still have new data.
      await Promise.all([refresh(), sleep(RETRY_DELAY_MS)]);
    }
  }
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
