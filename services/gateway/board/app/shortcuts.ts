import { useEffect, useEffectEvent } from "react";
import { navigate, routeOfView, useRoute } from "../routing/route.js";
import { VIEWS } from "./views.js";

/** Ctrl+K opens the palette, `n` starts a new issue, `/` focuses the search box, and `g` and a letter open a view. */
export function useShortcuts(actions: { openPalette(): void; newIssue: (() => void) | undefined }): void {
  const route = useRoute();
  const handle = useEffectEvent((event: KeyboardEvent, afterG: boolean): boolean => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    const run = (action: (() => void) | undefined | false): false => {
      if (action) event.preventDefault();
      if (action) action();
      return false;
    };
    if (key === "k" && (ctrlKey || metaKey)) return run(actions.openPalette);
    const isTyping = target instanceof Element && target.matches("input:not([type=checkbox]), textarea, select");
    if (isTyping || ctrlKey || metaKey || altKey) return false;
    const view = afterG && VIEWS.find(({ link }) => link?.key === key);
    if (view) return run(() => navigate({ ...routeOfView(view.name, route), ref: "" }));
    if (key === "n") return run(actions.newIssue);
    const search = key === "/" && document.querySelector<HTMLElement>("input[type=search]");
    return search ? run(() => search.focus()) : key === "g";
  });
  useEffect(() => {
    let afterG = false;
    const listen = (event: KeyboardEvent): void => {
      afterG = handle(event, afterG);
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, []);
}
