/** For each URL, the scroll offsets of the elements that have a `data-scroll` name. The page itself never scrolls. */
const offsets = new Map<string, Map<string, readonly [left: number, top: number]>>();
let isBackOrForward = false;

const scrollers = (): HTMLElement[] => [...document.querySelectorAll<HTMLElement>("[data-scroll]")];

/** This listener must be added before React's, so that it still sees the view that the user is leaving. */
export function recordScrollPositions(): void {
  let shown = location.search;
  addEventListener("popstate", ({ isTrusted }) => {
    offsets.set(shown, new Map(scrollers().map((it) => [it.dataset.scroll ?? "", [it.scrollLeft, it.scrollTop]])));
    [shown, isBackOrForward] = [location.search, isTrusted];
  });
}

/** After Back or Forward, scrolls the view to where the user left it. Any other view starts at the top. */
export function restoreScrollPositions(): void {
  if (!isBackOrForward) offsets.delete(location.search);
  for (const element of scrollers()) {
    const [left, top] = offsets.get(location.search)?.get(element.dataset.scroll ?? "") ?? [0, 0];
    element.scrollTo(left, top);
  }
}
