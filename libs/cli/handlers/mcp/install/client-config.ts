import type { JSONPath } from "jsonc-parser";
import type { AgentClient } from "../../../options/agent-clients.js";
import { readJson, setJson } from "./edit-json.js";
import { readToml, removeToml, setToml } from "./edit-toml.js";
import type { Launch } from "./launch.js";

const SERVER = "muster";

/** Clients refuse an entry that has both an address and a command. */
const HTTP_KEYS = ["url", "httpUrl", "headers", "bearer_token_env_var", "http_headers", "env_http_headers"];

/** Adds Muster to the servers in a client's configuration. Keys that the user added to Muster's entry are kept. */
export function withServer(text: string, client: AgentClient, { command, args }: Launch): string {
  const entry = [client.servers, SERVER];
  const isToml = client.file.endsWith(".toml");
  const defaults = Object.entries(client.entryDefaults ?? {}).filter(
    ([key]) => (isToml ? readToml : readJson)(text, [...entry, key]) === undefined,
  );
  const members = [...Object.entries({ ...client.entry, command, args }), ...defaults];
  if (isToml) {
    const set = members.reduce((edited, [key, value]) => setToml(edited, entry, key, value), text);
    return HTTP_KEYS.reduce((edited, key) => removeToml(edited, [...entry, key]), set);
  }
  const before = readJson(text, entry);
  if (isObject(before) && !HTTP_KEYS.some((key) => key in before)) {
    return members.reduce((edited, [key, value]) => setJson(edited, [...entry, key], value), text);
  }
  const kept = Object.entries(isObject(before) ? before : {}).filter(([key]) => !HTTP_KEYS.includes(key));
  return setJson(text, entry, Object.fromEntries([...kept, ...members]));
}

/** Adds `command` as a session-start hook, or replaces the hook that Muster added earlier. */
export function withHook(text: string, { name, hook }: AgentClient, command: string): string {
  const prepared = Object.entries(hook.preamble ?? {}).reduce(
    (edited, [key, value]) => (readJson(edited, [key]) === undefined ? setJson(edited, [key], value) : edited),
    text,
  );
  const event = ["hooks", hook.event];
  const entries = readJson(prepared, event);
  const earlier = findCommand(entries, ` mcp prime ${name}`);
  if (earlier) return setJson(prepared, [...event, ...earlier], command);
  return setJson(prepared, [...event, Array.isArray(entries) ? entries.length : 0], hook.entry(command));
}

function findCommand(value: unknown, part: string): JSONPath | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  if ("command" in value && String(value.command).includes(part)) return ["command"];
  for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const rest = findCommand(inner, part);
    if (rest) return [key, ...rest];
  }
  return undefined;
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
