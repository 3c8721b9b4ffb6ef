import { Search } from "lucide-react";
import type { ReactNode } from "react";
import { amend, useAddress } from "../routing/route.js";
import { useDraft } from "./debounced-input.js";

/** Edits the address's `q`. */
export function SearchBox({ label }: { label: string }): ReactNode {
  const [text, setText] = useDraft(useAddress().q ?? "", (q) => amend({ q }));
  return (
    <label className="search">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <kbd aria-hidden>/</kbd>
    </label>
  );
}
