export type Paint = (text: string) => string;

/** The colours and width of one output stream. Without colour, each `Paint` returns its text unchanged. */
export interface Style {
  /** The terminal's width. Infinity in a pipe, where nothing is cut to fit. */
  readonly columns: number;
  readonly bold: Paint;
  readonly dim: Paint;
  readonly red: Paint;
  readonly green: Paint;
  readonly yellow: Paint;
  /** For ids and names. */
  readonly id: Paint;
}

/** Colour is for terminals only, and not with `NO_COLOR`. */
export function styleFor(stream: { isTTY?: boolean; columns?: number }, env: NodeJS.ProcessEnv): Style {
  const coloured = Boolean(stream.isTTY) && !env.NO_COLOR && env.TERM !== "dumb";
  const paint =
    (on: number, off: number): Paint =>
    (text) =>
      coloured && text ? `\x1b[${on}m${text}\x1b[${off}m` : text;
  return {
    columns: (stream.isTTY && stream.columns) || Number.POSITIVE_INFINITY,
    bold: paint(1, 22),
    dim: paint(2, 22),
    red: paint(31, 39),
    green: paint(32, 39),
    yellow: paint(33, 39),
    id: paint(36, 39),
  };
}
