const MIB = 1024 * 1024;

export const MAX_LABELS = 1_000;
export const MAX_EDGES = 10_000;

/** The maximum length of each short field. The shortest are indexed, and an index entry must fit in a page. */
const SHORT_FIELDS: Readonly<Record<string, number>> = {
  title: 2_000,
  external_ref: 2_000,
  spec_id: 2_000,
  label: 500,
  assignee: 255,
  owner: 255,
  created_by: 255,
  author: 255,
  status: 100,
  issue_type: 100,
  id: 255,
  slug: 255,
  tag: 255,
  type: 50,
};

/** Returns a message if a value is over its field's limit. A field that is not listed above may hold 1 MiB. */
export function describeOverLimit(field: string, value: string): string | undefined {
  const characters = SHORT_FIELDS[field];
  if (characters === undefined) {
    return value.length > MIB / 3 && Buffer.byteLength(value) > MIB ? `${field} is over 1 MiB` : undefined;
  }
  const isOver = value.length > characters && (value.length > 2 * characters || [...value].length > characters);
  return isOver ? `${field} is over ${characters.toLocaleString("en")} characters` : undefined;
}
