import { type ReactNode, useState } from "react";
import { Button } from "./button.js";

const INITIAL_ROWS = 25;

/** Shows an unpaginated list a part at a time, because it may have thousands of items. */
export function Rows<Item>(props: {
  items: readonly Item[];
  initial?: number;
  children: (item: Item, index: number) => ReactNode;
}): ReactNode {
  const [shown, setShown] = useState(props.initial ?? INITIAL_ROWS);
  const rest = props.items.length - shown;
  if (props.items.length === 0) return null;
  return (
    <>
      <ul className="rows panel">{props.items.slice(0, shown).map(props.children)}</ul>
      {rest > 0 && (
        <Button
          label={`Show more (${rest.toLocaleString()} left)`}
          className="more"
          onClick={() => setShown(shown * 4)}
        />
      )}
    </>
  );
}
