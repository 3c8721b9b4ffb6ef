/** Quotes a text so that a POSIX shell reads it as one word, and expands nothing in it. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** As `shellQuote`, for a line that people read: a plain word stays as it is. */
export function shellWord(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : shellQuote(text);
}
