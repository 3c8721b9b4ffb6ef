import { type ReactNode, useState } from "react";

const AT_FIRST = 25;

/** A list that the API gives whole, and that may be thousands long. */
export function Rows<Item>(props: {
  items: readonly Item[];
  children: (item: Item, index: number) => ReactNode;
}): ReactNode {
  const [shown, setShown] = useState(AT_FIRST);
  const rest = props.items.length - shown;
  return (
    <>
      <ul className="rows panel">{props.items.slice(0, shown).map(props.children)}</ul>
      {rest > 0 && (
        <button type="button" className="more" onClick={() => setShown(shown * 4)}>
          Show more of the other {rest.toLocaleString()}
        </button>
      )}
    </>
  );
}
