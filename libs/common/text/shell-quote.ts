/** Quotes a text so that a POSIX shell reads it as one word, and expands nothing in it. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Like `shellQuote`, but leaves a plain word unquoted. It is for commands that people read. */
export function shellWord(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : shellQuote(text);
}
