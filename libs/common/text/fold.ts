/** Normalizes letter case and Unicode form for comparison, so that `Straße` equals `STRASSE`. */
export function fold(text: string): string {
  if (!/[^ -~]/.test(text)) return text.toLowerCase();
  // A lower-case sigma has another form at the end of a word, which would keep a prefix of a word from matching.
  return text.normalize("NFKC").toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ").normalize("NFKC");
}
