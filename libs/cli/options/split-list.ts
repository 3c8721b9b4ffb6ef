/** Splits the values of a repeatable flag at commas. `\,` is a literal comma. */
export function splitList(values: readonly string[]): string[] {
  return values
    .flatMap((value) => value.split(/(?<!\\),/))
    .map((item) => item.replaceAll("\\,", ",").trim())
    .filter((item) => item !== "");
}
