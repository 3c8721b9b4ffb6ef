import type { ReactNode } from "react";
import { setWarning, useWarning } from "../api/warning.js";
import { Button } from "./button.js";

export function WarningBanner(): ReactNode {
  const warning = useWarning();
  if (warning === "") return null;
  return (
    <section className="banner" aria-label="Warning">
      <p role="alert">{warning.replaceAll("`", '"')}</p>
      <Button label="Dismiss" onClick={() => setWarning("")} />
    </section>
  );
}
