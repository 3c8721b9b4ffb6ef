const HAS_METADATA = /"metadata":\s*[-\d[{]/;
const MAY_ROUND = /[:,[]\s*-?(?:[\d.]{16}|[\d.]+[eE])/;

/** Parses a response without rounding the numbers in its `metadata`. The slow parser is loaded only if needed. */
export async function parseResponse(text: string): Promise<unknown> {
  if (!HAS_METADATA.test(text) || !MAY_ROUND.test(text)) return JSON.parse(text);
  return (await import("../contracts/json-text.js")).parseJson(text);
}
