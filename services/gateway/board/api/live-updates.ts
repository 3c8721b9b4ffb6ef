import { useEffect, useState } from "react";
import { call } from "./call.js";
import { refresh } from "./query-client.js";

export type Liveness = "connecting" | "live" | "reconnecting";

/** Below the minute after which proxies commonly cut a silent request. */
const WAIT = "25s";
const BETWEEN_REFRESHES_MS = 250;
const BETWEEN_TRIES_MS = 2_000;

/** Keeps what is on the screen current. A hidden tab lets go, since a browser has only six connections to a host. */
export function useLiveFeed(owner: string, name: string): Liveness {
  const [liveness, setLiveness] = useState<Liveness>("connecting");
  useEffect(() => {
    let following = new AbortController();
    const restart = (): void => {
      following.abort();
      following = new AbortController();
      if (!document.hidden) void follow(owner, name, following.signal, setLiveness);
    };
    restart();
    document.addEventListener("visibilitychange", restart);
    return () => {
      document.removeEventListener("visibilitychange", restart);
      following.abort();
    };
  }, [owner, name]);
  return liveness;
}

/**
 * An event only says that there is something new. So each turn starts at the present and then reads the views again:
 * that misses nothing, and an import or a restart costs no more than one edit.
 */
async function follow(owner: string, name: string, signal: AbortSignal, tell: (now: Liveness) => void): Promise<void> {
  while (!signal.aborted) {
    try {
      const { cursor } = await call("EventService/ListEvents", { owner, name, cursor: "now", limit: 1 }, signal);
      const refreshed = refresh();
      tell("live");
      await Promise.all([refreshed, pause(BETWEEN_REFRESHES_MS)]);
      const next = { owner, name, cursor, limit: 1, wait: WAIT };
      while ((await call("EventService/ListEvents", next, signal)).events.length === 0);
    } catch {
      if (signal.aborted) return;
      tell("reconnecting");
      // The feed is down while any service is, and the others may well have news.
      await Promise.all([refresh(), pause(BETWEEN_TRIES_MS)]);
    }
  }
}

function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
