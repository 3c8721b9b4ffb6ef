import { type ComponentProps, type ReactNode, useRef, useState } from "react";

type Props = ComponentProps<"select"> & { value: string; onChoose(value: string): void };

/** A select that leads to another page. A key changes a closed select at once, so such a change waits for Enter. */
export function NavigatingSelect({ value, onChoose, ...select }: Props): ReactNode {
  const [draft, setDraft] = useState<string>();
  const isKeyDown = useRef(false);
  const choose = (chosen: string): void => {
    setDraft(undefined);
    if (chosen !== value) onChoose(chosen);
  };
  return (
    <select
      {...select}
      value={draft ?? value}
      onKeyDown={(event) => {
        if (event.key === "Enter" && draft !== undefined) {
          event.preventDefault();
          return choose(draft);
        }
        if (event.key === "Escape") setDraft(undefined);
        // An open list takes the keys itself, so only the keys that move within a closed select count.
        isKeyDown.current = !event.altKey && ![" ", "Enter", "F4", "Tab"].includes(event.key);
      }}
      onKeyUp={() => {
        isKeyDown.current = false;
      }}
      onPointerDown={() => {
        isKeyDown.current = false;
      }}
      onChange={({ target }) => (isKeyDown.current ? setDraft(target.value) : choose(target.value))}
      onBlur={() => setDraft(undefined)}
    />
  );
}
