import { useSyncExternalStore } from "react";
import { post } from "./post.js";
import { queryClient } from "./query-client.js";

export type Session =
  | Readonly<{ state: "signing-in" }>
  | Readonly<{ state: "signed-in"; token: string }>
  | Readonly<{ state: "signed-out"; why?: string }>;

const KEY = "muster.token";
const listeners = new Set<() => void>();
let session = storedSession();

addEventListener("storage", ({ key }) => {
  if (key === KEY || key === null) become(storedSession());
});

export function useSession(): Session {
  return useSyncExternalStore(subscribe, () => session);
}

export function sessionToken(): string {
  return session.state === "signed-in" ? session.token : "";
}

/** Trades the code of a link from `muster board` for a token. */
export async function takeCodeFromAddress(): Promise<void> {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code === null) return;
  history.replaceState(null, "", location.pathname + location.search);
  become({ state: "signing-in" });
  try {
    const { token } = await post<{ token: string }>("sign-in", { code });
    const replaced = localStorage.getItem(KEY);
    localStorage.setItem(KEY, token);
    become({ state: "signed-in", token });
    // Nobody holds it any more. If it has ended already, there is nothing to do.
    if (replaced) await revoke(replaced).catch(() => {});
  } catch (error) {
    become(storedSession((error as Error).message));
  }
}

export async function signOut(): Promise<void> {
  const token = sessionToken();
  const why = await revoke(token).then(
    () => undefined,
    () => 'The server could not be told, so the token still works: end it with "muster token revoke".',
  );
  dropSession(token, why);
}

/** A late refusal of an earlier token leaves the present session alone. */
export function dropSession(token: string, why?: string): void {
  if (token === "" || localStorage.getItem(KEY) !== token) return;
  localStorage.removeItem(KEY);
  become({ state: "signed-out", why });
}

function revoke(token: string): Promise<unknown> {
  return post("muster.v1.AccessService/RevokeToken", { token }, token);
}

function storedSession(why?: string): Session {
  const token = localStorage.getItem(KEY);
  return token ? { state: "signed-in", token } : { state: "signed-out", why };
}

function become(next: Session): void {
  session = next;
  queryClient.clear();
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
