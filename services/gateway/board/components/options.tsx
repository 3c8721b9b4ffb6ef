import type { ReactNode } from "react";
import { spoken } from "./badges.js";

interface Props {
  readonly values: readonly string[];
  /** Offered too, since an import or an address can bring any value. */
  readonly chosen?: string | undefined;
  readonly prefix?: string;
}

export function Options({ values, chosen, prefix = "" }: Props): ReactNode {
  return [...new Set(chosen ? [...values, chosen] : values)].map((value) => (
    <option key={value} value={value}>
      {(values.includes(value) ? prefix : "") + spoken(value)}
    </option>
  ));
}
