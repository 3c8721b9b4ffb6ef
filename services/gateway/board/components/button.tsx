import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

type Props = ComponentProps<"button"> & { Icon?: LucideIcon; label?: ReactNode };

export function Button({ Icon, label, ...rest }: Props): ReactNode {
  return (
    <button type="button" {...rest}>
      {Icon && <Icon />}
      {label}
    </button>
  );
}
