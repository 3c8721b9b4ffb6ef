import { useSyncExternalStore } from "react";
import { post } from "./post.js";
import { queryClient } from "./query-client.js";

export type Session =
  | Readonly<{ state: "signing-in" }>
  | Readonly<{ state: "signed-in"; token: string }>
  | Readonly<{ state: "signed-out"; message?: string }>;

const TOKEN_KEY = "muster.token";
const listeners = new Set<() => void>();
let session = storedSession();

addEventListener("storage", ({ key }) => {
  if (key === TOKEN_KEY || key === null) setSession(storedSession());
});

export function useSession(): Session {
  return useSyncExternalStore(subscribe, () => session);
}

export function sessionToken(): string {
  return session.state === "signed-in" ? session.token : "";
}

/** Exchanges the one-time code in a link from `muster board` for a token. */
export async function signInFromLink(): Promise<void> {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code === null) return;
  history.replaceState(null, "", location.pathname + location.search);
  setSession({ state: "signing-in" });
  try {
    const { token } = await post<{ token: string }>("sign-in", { code });
    const replaced = localStorage.getItem(TOKEN_KEY);
    localStorage.setItem(TOKEN_KEY, token);
    setSession({ state: "signed-in", token });
    // The replaced token is no longer used. Errors are ignored, since it may have expired already.
    if (replaced) await revoke(replaced).catch(() => {});
  } catch (error) {
    setSession(storedSession((error as Error).message));
  }
}

export async function signOut(): Promise<void> {
  const token = sessionToken();
  const message = await revoke(token).then(
    () => undefined,
    () => 'The token could not be revoked, so it still works: revoke it with "muster token revoke".',
  );
  endSession(token, message);
}

/** Signs out only if `token` is the current one, so that a late error for an old token cannot end a new session. */
export function endSession(token: string, message?: string): void {
  if (token === "" || localStorage.getItem(TOKEN_KEY) !== token) return;
  localStorage.removeItem(TOKEN_KEY);
  setSession({ state: "signed-out", message });
}

function revoke(token: string): Promise<unknown> {
  return post("muster.v1.AccessService/RevokeToken", { token }, token);
}

function storedSession(message?: string): Session {
  const token = localStorage.getItem(TOKEN_KEY);
  return token ? { state: "signed-in", token } : { state: "signed-out", message };
}

function setSession(next: Session): void {
  session = next;
  queryClient.clear();
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
