import { ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "../routing/route.js";

/** Links to a run's page. With `file`, the page opens at that file of the diff. */
export function RunLink({ id, label, file }: { id: string; label: string; file?: string }): ReactNode {
  return (
    id && (
      <Link to={{ view: "run", id, file }} className="button">
        <ScrollText /> {label}
      </Link>
    )
  );
}
