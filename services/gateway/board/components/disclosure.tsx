import type { LucideIcon } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { confirmDiscard } from "../routing/unsaved-input.js";
import { Button } from "./button.js";

interface DisclosureProps {
  readonly Icon?: LucideIcon;
  readonly label: string;
  /** Highlights the button, for a filter that is in use. */
  readonly isSet?: boolean;
  children(close: () => void): ReactNode;
}

/** A button that opens a panel below it, and gets the focus back when the panel closes. */
export function Disclosure({ Icon, label, isSet, children }: DisclosureProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const panel = useRef<HTMLDivElement>(null);
  const toggle = (): void => setOpen(!panel.current || !confirmDiscard(panel.current));
  const close = (): void => {
    setOpen(false);
    button.current?.focus();
  };
  return (
    <>
      <Button ref={button} Icon={Icon} label={label} data-set={isSet} aria-expanded={isOpen} onClick={toggle} />
      {isOpen && (
        <div ref={panel} className="disclosure panel">
          {children(close)}
        </div>
      )}
    </>
  );
}
