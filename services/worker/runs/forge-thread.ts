import type { JsonResponse } from "../../../libs/client/json-methods.js";
import { pages } from "../../../libs/client/pages.js";
import type { ThreadText } from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import type { ActiveRun } from "./active-run.js";

export type ForgeThread = JsonResponse<"ForgeService/ReadThread">;

/** GitHub accepts at most 65,536 characters in a comment. */
const MAX_POST_LENGTH = 50_000;

/** Reads the run's thread from its forge. Returns undefined if the run has no thread on a linked forge. */
export async function readThread(run: ActiveRun): Promise<ForgeThread | undefined> {
  const { repository, upstream } = run.context;
  const thread = run.work.dispatch?.thread;
  if (!thread) return undefined;
  const { repositories } = await run.client.call("ForgeService/ListForgeRepositories", repository);
  const name = thread.repository.toLowerCase();
  if (!repositories.some((linked) => linked.forge === thread.forge && linked.repository === name)) return undefined;
  // With only one linked repository the URL is not checked, because the remote may be a mirror with another name.
  if (!upstream.name || (repositories.length > 1 && !(await upstream.isAt(thread.repository)))) {
    const message = `The worker's checkout is not a clone of ${thread.repository}: start a worker in one that is.`;
    throw new Refusal("invalid_argument", message);
  }
  return run.client.call("ForgeService/ReadThread", { ...repository, thread_id: thread.id });
}

/** Returns all texts that were posted in the run's thread, oldest first. */
export async function readTexts({ context, client, work }: ActiveRun): Promise<ThreadText[]> {
  const texts: ThreadText[] = [];
  const request = { ...context.repository, id: work.dispatch?.id };
  for await (const page of pages((page_token) => client.call("TriageService/GetDispatch", { ...request, page_token })))
    texts.push(...page.texts);
  return texts;
}

/** Masks secrets in a model's text, and shortens it to a length that a forge accepts. */
export function sanitizeForForge({ context }: ActiveRun, text: string): string {
  const masked = context.mask(text);
  const note = masked.length > MAX_POST_LENGTH ? "\n\n(The rest is left out because it is too long.)" : "";
  return (masked.slice(0, MAX_POST_LENGTH) + note).toWellFormed();
}

/** Posts a comment in the run's thread. A repeat with the same `key` posts nothing. */
export async function postReply(run: ActiveRun, key: string, text: string): Promise<void> {
  await run.client.call("ForgeService/PostComment", { ...run.underLease, key, text: sanitizeForForge(run, text) });
}
