import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

type Props = ComponentProps<"button"> & { Icon?: LucideIcon; label?: ReactNode };

/**
 * Drops the second click of a double click on a button or link, because the first may have put another control under the
 * pointer. A button that is meant to be pressed repeatedly has the attribute `data-repeats`.
 */
export function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest("a, button:not([data-repeats])"))
    return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

export function Button({ Icon, label, ...rest }: Props): ReactNode {
  return (
    <button type="button" {...rest}>
      {Icon && <Icon />}
      {label}
    </button>
  );
}
