/** Returns the 32-bit FNV-1a hash, which fits a PostgreSQL integer. Indexes store it, so it must never change. */
export function hash32(text: string): number {
  let state = 0x811c9dc5 | 0;
  for (let index = 0; index < text.length; index++) state = Math.imul(state ^ text.charCodeAt(index), 0x01000193);
  return state;
}
