export type Settings = Record<string, unknown>;

/** Merges an agent program's settings recursively. A later layer wins, and replaces any value that is not an object. */
export function mergeSettings(...layers: readonly (Settings | false | undefined)[]): Settings {
  const merged: Settings = {};
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer || {}))) {
    const before = merged[key];
    merged[key] = isSettings(before) && isSettings(value) ? mergeSettings(before, value) : value;
  }
  return merged;
}

function isSettings(value: unknown): value is Settings {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns the entries of a settings object that `keys` names. */
export function pick(settings: unknown, keys: readonly string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(settings ?? {}).filter(([key]) => keys.includes(key)));
}
