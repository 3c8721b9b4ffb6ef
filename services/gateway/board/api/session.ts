import { useSyncExternalStore } from "react";
import { post } from "./post.js";
import { queryClient } from "./query-client.js";

export type Session =
  | Readonly<{ state: "signing-in" }>
  | Readonly<{ state: "signed-in"; token: string }>
  | Readonly<{ state: "signed-out"; message?: string }>;

type SignedIn = Readonly<{ token: string; account: string; rights: string }>;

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

/** Runs one way of signing in, and returns its response. If that fails, the browser keeps the session that it had. */
export async function signIn(route: string, request: object): Promise<SignedIn & { replacedAccount?: string }> {
  setSession({ state: "signing-in" });
  try {
    const signedIn = await post<SignedIn>(route, request);
    const replaced = localStorage.getItem(TOKEN_KEY);
    localStorage.setItem(TOKEN_KEY, signedIn.token);
    setSession({ state: "signed-in", token: signedIn.token });
    // The replaced token is no longer used. Errors are ignored, since it may have expired already.
    const revoked = replaced ? await revoke(replaced).catch(() => undefined) : undefined;
    return { ...signedIn, replacedAccount: revoked?.info.account };
  } catch (error) {
    setSession(storedSession());
    throw error;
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

function revoke(token: string): Promise<{ info: { account: string } }> {
  return post("muster.v1.AccessService/RevokeToken", { token }, token);
}

function storedSession(): Session {
  const token = localStorage.getItem(TOKEN_KEY);
  return token ? { state: "signed-in", token } : { state: "signed-out" };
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
