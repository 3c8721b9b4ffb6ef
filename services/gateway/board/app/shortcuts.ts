import { useEffect } from "react";
import { navigate } from "../routing/route.js";
import { VIEWS } from "./views.js";

/** `/` focuses the search box, and `g` followed by a letter opens a view. */
export function useShortcuts(): void {
  useEffect(() => {
    let afterG = false;
    const listen = (event: KeyboardEvent): void => {
      const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      const view = afterG && VIEWS.find(({ link }) => link?.key === event.key);
      const search = event.key === "/" && document.querySelector<HTMLElement>("input[type=search]");
      afterG = !afterG && event.key === "g";
      if (view || search) event.preventDefault();
      if (view) navigate({ view: view.name, ref: "" });
      if (search) search.focus();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, []);
}
