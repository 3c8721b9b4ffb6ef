import { type Item, keyOf, type Ref } from "./item.js";

/** Something in a source that could not be read. The items that it may hide keep their stored state. */
export interface Fault {
  /** A sentence that names the file or item, and says what to do. */
  readonly fault: string;
  /** The key of the affected item or, with `isPrefix`, the prefix of the keys of all affected items. */
  readonly key: string;
  readonly isPrefix?: boolean;
  /** True if the fault is reported only when it hides an item that is stored. */
  readonly isSuspicion?: boolean;
  /** When the item was first found missing. It counts as deleted once `delete_after` has passed. */
  readonly missingSince?: number;
}

/** An error in one item, which does not stop the source's other items. The message is a clause that says what to do. */
export class ItemFault extends Error {
  override readonly name = "ItemFault";
}

/** Returns the result of `read`, or a fault if it throws an `ItemFault`. `name` is how users know the item. */
export function itemOrFault(ref: Ref, name: string, read: () => Omit<Item, keyof Ref>): Item | Fault {
  try {
    return { ...ref, ...read() };
  } catch (error) {
    if (error instanceof ItemFault) return { key: keyOf(ref), fault: `${name}: ${error.message}.` };
    throw error;
  }
}

/** Returns the fault that keeps an item which a read did not find. `cause` is a clause. */
export function missingFault(ref: Ref, cause: string, now: number): Fault {
  const fault = `${cause}, so what was there is kept for now: bring it back, or wait for delete_after to pass.`;
  return { key: keyOf(ref), fault, missingSince: now };
}

export function keyOfEntry(entry: Ref | Fault): string {
  return "fault" in entry ? entry.key : keyOf(entry);
}
