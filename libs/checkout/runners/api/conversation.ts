import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { replaceFile } from "../../../common/files/replace-file.js";
import { TurnError } from "../errors.js";
import { readJson } from "../json.js";
import type { ActiveTurn } from "../turn.js";

const messagesSchema = z.array(z.object({ role: z.enum(["user", "assistant"]), content: z.string() }));
export type Message = z.output<typeof messagesSchema>[number];

const RETENTION_MS = 14 * 24 * 3600_000;

/** Returns the saved messages of the conversation, followed by the turn's prompt. */
export function messagesFor({ conversations, session, prompt }: ActiveTurn): Message[] {
  const asked: Message = { role: "user", content: prompt };
  if (!session) return [asked];
  const file = conversations && /^[\w-]+$/.test(session) && join(conversations, `${session}.json`);
  const earlier = file && existsSync(file) && readJson(readFileSync(file, "utf8"), messagesSchema);
  if (!earlier) throw new TurnError("the conversation to resume is not on this machine");
  return [...earlier, asked];
}

/** Saves a conversation under a new session id, so that a discarded reply leaves the earlier session intact. */
export function saveConversation({ conversations }: ActiveTurn, messages: readonly Message[], answer: string): string {
  // The APIs reject a conversation that contains an empty message.
  if (!conversations || answer.trim() === "") return "";
  mkdirSync(conversations, { recursive: true, mode: 0o700 });
  for (const path of readdirSync(conversations).map((name) => join(conversations, name))) {
    const changedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
    if (changedAt && changedAt < Date.now() - RETENTION_MS) rmSync(path, { force: true });
  }
  const session = randomUUID();
  replaceFile(
    join(conversations, `${session}.json`),
    JSON.stringify([...messages, { role: "assistant", content: answer }]),
    0o600,
  );
  return session;
}
