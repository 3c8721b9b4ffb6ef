import { containsKnownToken, isSecretName } from "../../common/text/secrets.js";

/** A shorter line is too likely to stand in other texts by chance. */
const MIN_LINE_LENGTH = 8;
const PEM_BOUNDARY = /^-----(BEGIN|END) [A-Z\d ]+-----$/;
/** As in a shell, an `.env` file, YAML or JSON. */
const ASSIGNMENT = /([\w.-]+)["']?\s*[=:]\s*["']?([^\s"',;]+)/g;
/** A small number, a switch, a path, an address or a reference to a variable. */
const PLAIN_VALUE = /^(?:\d{1,7}[a-z]{0,2}|true|false|yes|no|on|off|none|null|[~.]*\/.*|https?:.*|[$<{[|>].*)$/i;
const PASSWORD_IN_ADDRESS = /:\/\/[^\s/@:]*:([^\s/@]+)@/g;
const HEX_OR_UUID = /\b[\da-f]{16,}\b|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
/** Characters of base64 in a row, with no separator of words among them. */
const UNBROKEN_RUN = /[A-Za-z\d+]{16,}/g;

/** Which lines of a text are redacted even where the rest of the text is missing. */
export interface ClassifiedLines {
  /** What is removed by itself: the lines that look secret, and the tokens and generated passwords in them. */
  readonly secrets: string[];
  /** The numbers, from 1, of the lines that look secret, and of the others. Both are empty for a text of one line. */
  readonly secretLines: number[];
  readonly ordinaryLines: number[];
}

/** Tells a pasted file's secrets from its ordinary lines, such as `NODE_ENV=production`, which other texts have too. */
export function classifyLines(text: string): ClassifiedLines {
  const lines = text.split(/\r\n?|\n/).map((line) => line.trim());
  const classified: ClassifiedLines = { secrets: [], secretLines: [], ordinaryLines: [] };
  let isInKey = false;
  for (const [index, line] of lines.entries()) {
    const boundary = PEM_BOUNDARY.exec(line)?.[1];
    if (boundary) isInKey = boundary === "BEGIN";
    if (boundary || !hasLetterOrDigit(line)) continue;
    const values = secretValuesIn(line);
    const isSecret = line.length >= MIN_LINE_LENGTH && (isInKey || values.length > 0 || looksGenerated(line));
    (isSecret ? classified.secretLines : classified.ordinaryLines).push(index + 1);
    // A password such as `postgres` is a word of other texts too, so it is removed only as part of its line.
    if (isSecret) classified.secrets.push(line, ...values.filter(looksGenerated));
  }
  if (lines.filter(Boolean).length > 1) return classified;
  return { secrets: [text.trim(), ...classified.secrets], secretLines: [], ordinaryLines: [] };
}

export function hasLetterOrDigit(text: string): boolean {
  return /[\p{L}\p{N}]/u.test(text);
}

/** The tokens of a known form, the passwords in addresses, and the values of settings that are named like secrets. */
function secretValuesIn(line: string): string[] {
  const named = [...line.matchAll(ASSIGNMENT)].flatMap(([, name = "", value = ""]) =>
    isSecretName(name.replace(/[.-]/g, "_")) && (!PLAIN_VALUE.test(value) || looksGenerated(value)) ? value : [],
  );
  const passwords = [...line.matchAll(PASSWORD_IN_ADDRESS)].map(([, password = ""]) => password);
  return [...named, ...passwords, ...line.split(/[^\w-]+/).filter(containsKnownToken)];
}

function looksGenerated(text: string): boolean {
  return containsKnownToken(text) || HEX_OR_UUID.test(text) || (text.match(UNBROKEN_RUN) ?? []).some(isIrregular);
}

/** Random text switches between digits, capitals and small letters more often than a name like `Utf8StreamDecoder2`. */
function isIrregular(run: string): boolean {
  const pieces = run.match(/\d+|[A-Z]+[a-z]*|[a-z]+/g) ?? [];
  return run.length / pieces.length < (/\d/.test(run) ? 3.5 : 3);
}
