import { useSyncExternalStore } from "react";
import { post } from "./post.js";
import { signIn } from "./session.js";
import { setWarning } from "./warning.js";

/** What the link that opened the board needs the user to see, before or instead of the board. */
export type OpenedLink =
  | Readonly<{ kind: "invitation"; code: string }>
  | Readonly<{ kind: "login"; hash: string }>
  | Readonly<{ kind: "failed"; message: string }>;

/** What this tab keeps while it is away at the provider. */
type SignOn = Readonly<{ secret: string; search: string; link?: OpenedLink }>;

const SIGN_ON_KEY = "muster.sign-on";
const listeners = new Set<() => void>();
let opened: OpenedLink | undefined;

export function useOpenedLink(): OpenedLink | undefined {
  return useSyncExternalStore(subscribe, () => opened);
}

export function closeLink(): void {
  show(undefined);
}

/** Acts on the URL's fragment, and takes it out of the address bar and the history. */
export async function followLink(): Promise<void> {
  const { code, invitation, login, response } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if ((code ?? invitation ?? login ?? response) === undefined) return;
  history.replaceState(null, "", location.pathname + location.search);
  if (invitation !== undefined) show({ kind: "invitation", code: invitation });
  else if (login !== undefined) show({ kind: "login", hash: login });
  else if (response !== undefined) await finishSignOn(response);
  else await signInBy("sign-in", { code });
}

export function acceptInvitation(code: string): Promise<void> {
  return signInBy("sign-in/invitation/accept", { code });
}

export async function startSignOn(): Promise<void> {
  const { url, secret } = await post<{ url: string; secret: string }>("sign-in/start", {});
  const signOn: SignOn = { secret, search: location.search, link: opened?.kind === "login" ? opened : undefined };
  sessionStorage.setItem(SIGN_ON_KEY, JSON.stringify(signOn));
  location.assign(url);
}

async function finishSignOn(response: string): Promise<void> {
  const saved: SignOn | null = JSON.parse(sessionStorage.getItem(SIGN_ON_KEY) ?? "null");
  sessionStorage.removeItem(SIGN_ON_KEY);
  if (!saved) return show({ kind: "failed", message: "This sign-in has been used, or was started in another tab." });
  history.replaceState(null, "", location.pathname + saved.search);
  await signInBy("sign-in/finish", { secret: saved.secret, response }, saved.link);
}

/** @param next What to show once the browser is signed in. */
async function signInBy(route: string, request: object, next?: OpenedLink): Promise<void> {
  show(next);
  try {
    const { account, rights, replacedAccount = account } = await signIn(route, request);
    if (replacedAccount !== account)
      setWarning(`The link signed out ${replacedAccount}, and signed in ${account} (${rights}).`);
  } catch (error) {
    show({ kind: "failed", message: (error as Error).message });
  }
}

function show(link: OpenedLink | undefined): void {
  opened = link;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
