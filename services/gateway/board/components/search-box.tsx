import { Search } from "lucide-react";
import type { ReactNode } from "react";
import { updateRoute, useRoute } from "../routing/route.js";
import { useDebouncedInput } from "./debounced-input.js";

/** Edits the `q` parameter of the URL. */
export function SearchBox({ label }: { label: string }): ReactNode {
  const [input] = useDebouncedInput(useRoute().q ?? "", (q) => updateRoute({ q }));
  return (
    <label className="search">
      <Search />
      <input type="search" aria-label={label} placeholder={label} {...input} />
      <kbd aria-hidden>/</kbd>
    </label>
  );
}
