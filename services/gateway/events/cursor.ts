import { z } from "zod";
import { writePageToken } from "../../../libs/contracts/paging.js";
import { Refusal } from "../../../libs/contracts/refusal.js";

/** A stream of one service, and a position in it. */
export interface StreamPosition {
  readonly service: string;
  readonly id: string;
  readonly position: number;
}

const shape = z.tuple([z.record(z.string(), z.string()), z.array(z.tuple([z.string(), z.int().nonnegative()]))]);

/** A reader's position in each stream. A stream that the cursor does not name is read from its start. */
export class Cursor {
  /** Parses the output of `toString`. */
  static parse(text: string): Cursor {
    try {
      const [epochs, positions] = shape.parse(JSON.parse(Buffer.from(text, "base64url").toString()));
      return new Cursor(new Map(Object.entries(epochs)), new Map(positions));
    } catch (cause) {
      throw malformedCursor(cause);
    }
  }

  /** @param positions By stream, in the order in which the streams last advanced. */
  constructor(
    private readonly epochs = new Map<string, string>(),
    private readonly positions = new Map<string, number>(),
  ) {}

  /** Checks and records the epoch of a service's store. After a restore, the same positions would mean other events. */
  requireEpoch(service: string, epoch: string): void {
    if ((this.epochs.get(service) ?? epoch) !== epoch) throw foreignCursor();
    this.epochs.set(service, epoch);
  }

  advance(place: StreamPosition): void {
    this.positions.delete(keyOf(place));
    if (place.position > 0) this.positions.set(keyOf(place), place.position);
  }

  /** Returns the cursor's position in each stream that has newer events. The stream read least recently comes first. */
  behind(heads: readonly StreamPosition[]): StreamPosition[] {
    const order = new Map([...this.positions.keys()].map((key, index) => [key, index]));
    return heads
      .flatMap((head) => {
        const position = this.positions.get(keyOf(head)) ?? 0;
        return position < head.position ? { ...head, position } : [];
      })
      .sort((a, b) => (order.get(keyOf(a)) ?? -1) - (order.get(keyOf(b)) ?? -1));
  }

  /** The streams are in the order in which they last advanced. */
  contents(): { epochs: Record<string, string>; places: StreamPosition[] } {
    const places = [...this.positions].map(([key, position]) => {
      const dot = key.indexOf(".");
      return { service: key.slice(0, dot), id: key.slice(dot + 1), position };
    });
    return { epochs: Object.fromEntries(this.epochs), places };
  }

  toString(): string {
    return writePageToken([Object.fromEntries(this.epochs), [...this.positions]]);
  }
}

export function malformedCursor(cause?: unknown): Refusal {
  const message = `cursor is not one that Muster gave out: pass one back unchanged, or use "now", or leave it out.`;
  return new Refusal("invalid_argument", message, { field: "cursor" }, { cause });
}

export function foreignCursor(): Refusal {
  const message = `cursor is from another server, or from before a restore: start again with none, or with "now".`;
  return new Refusal("invalid_argument", message, { field: "cursor" });
}

function keyOf({ service, id }: StreamPosition): string {
  return `${service}.${id}`;
}
