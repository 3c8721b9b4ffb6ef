/** Gives texts that differ only in letter case or in Unicode form the same spelling. `Straße` folds as `STRASSE` does. */
export function fold(text: string): string {
  // Lower case writes a sigma differently at the end of a word, and a part of a word has to match too.
  return text.normalize("NFKC").toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ").normalize("NFKC");
}
