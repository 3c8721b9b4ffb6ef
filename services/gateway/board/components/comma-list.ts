/** Splits a text at commas. `\,` is a literal comma, as on the command line. */
export function splitCommas(text: string): string[] {
  const items = text.split(/(?<!\\),/).map((item) => item.replaceAll("\\,", ",").trim());
  return items.filter((item) => item !== "");
}

/** Writes a value so that `splitCommas` reads it back as one item. */
export function escapeCommas(value: string): string {
  return value.replaceAll(",", "\\,");
}
