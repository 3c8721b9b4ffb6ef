import { deflateRawSync, inflateRawSync } from "node:zlib";
import { z } from "zod";
import { Cursor, foreignCursor, malformedCursor } from "./cursor.js";
import type { Numbering } from "./stream-numbers.js";

/** A cursor with more streams than this is packed, to a few bytes for each. */
export const MAX_PLAIN_STREAMS = 32;

/** No plain cursor starts with this. */
const PREFIX = "z";
const MAX_UNPACKED_BYTES = 8 * 1024 * 1024;

const counts = z.array(z.int().nonnegative());
/** The epochs; for each service, the gaps between its streams' numbers and their positions; and where reading resumes. */
const shape = z.tuple([z.record(z.string(), z.string()), z.array(z.tuple([z.string(), counts, counts])), z.int()]);

/** Returns a cursor's text. It stays plain if one of its streams has no number. */
export function writeCursor(cursor: Cursor, numbers: Numbering): string {
  const { epochs, places } = cursor.contents();
  if (places.length <= MAX_PLAIN_STREAMS) return cursor.toString();
  const numbered = places.map((place) => ({ place, number: numbers.numberOf(place.id) ?? 0 }));
  if (numbered.some(({ number }) => number === 0)) return cursor.toString();
  const groups = [...new Set(places.map(({ service }) => service))]
    .sort()
    .map((service) => numbered.filter(({ place }) => place.service === service).sort((a, b) => a.number - b.number));
  const services = groups.map((group) => [
    group[0]?.place.service,
    group.map(({ number }, index) => number - (group[index - 1]?.number ?? 0)),
    group.map(({ place }) => place.position),
  ]);
  // The order in which the streams advanced is not kept. They take turns instead, starting after the latest.
  const next = groups.flat().findIndex(({ place }) => place === places.at(-1)) + 1;
  return PREFIX + deflateRawSync(JSON.stringify([epochs, services, next])).toString("base64url");
}

/** Parses the output of `writeCursor`. */
export async function readCursor(text: string, numbers: Numbering): Promise<Cursor> {
  if (!text.startsWith(PREFIX)) return Cursor.parse(text);
  const [epochs, services, next] = unpack(text);
  const places = services.flatMap(([service, gaps, positions]) => {
    let number = 0;
    return gaps.map((gap, index) => {
      number += gap;
      return { service, number, position: positions[index] ?? 0 };
    });
  });
  if (places.some(({ number }) => !Number.isSafeInteger(number))) throw malformedCursor();
  await numbers.resolve(places.map(({ number }) => number));
  const cursor = new Cursor(new Map(Object.entries(epochs)));
  for (const { service, number, position } of [...places.slice(next), ...places.slice(0, next)]) {
    const id = numbers.idOf(number);
    if (id === undefined) throw foreignCursor();
    cursor.advance({ service, id, position });
  }
  return cursor;
}

function unpack(text: string): z.infer<typeof shape> {
  try {
    const packed = Buffer.from(text.slice(PREFIX.length), "base64url");
    return shape.parse(JSON.parse(inflateRawSync(packed, { maxOutputLength: MAX_UNPACKED_BYTES }).toString()));
  } catch (cause) {
    throw malformedCursor(cause);
  }
}
