import { createContext, useState } from "react";

/** The cards that the user has selected. */
export interface Selection {
  readonly ids: ReadonlySet<string>;
  set(ids: Iterable<string>, isSelected: boolean): void;
}

/** Undefined for a user who cannot write. */
export const SelectionContext = createContext<Selection | undefined>(undefined);

/** The selection is emptied when `scope` changes, so that an action never reaches cards which a new filter hides. */
export function useSelection(scope: string): Selection {
  const [state, setState] = useState({ scope, ids: new Set<string>() });
  if (state.scope !== scope) setState({ scope, ids: new Set() });
  return {
    ids: state.ids,
    set: (ids, isSelected) =>
      setState((current) => {
        if (current.scope !== scope) return current;
        const next = new Set(current.ids);
        for (const id of ids) next[isSelected ? "add" : "delete"](id);
        return { scope, ids: next };
      }),
  };
}
