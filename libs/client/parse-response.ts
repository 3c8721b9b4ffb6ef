const HAS_METADATA = /"metadata":\s*[-\d[{]/;
const MAY_ROUND = /[:,[]\s*-?(?:[\d.]{16}|[\d.]+[eE])/;

/** Parses an answer and rounds no number in its `metadata`. Few have such a number, and only those load the parser. */
export async function parseResponse(text: string): Promise<unknown> {
  if (!HAS_METADATA.test(text) || !MAY_ROUND.test(text)) return JSON.parse(text);
  return (await import("../contracts/json-text.js")).parseJson(text);
}
