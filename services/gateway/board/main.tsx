import "@fontsource-variable/inter/wght.css";
import "./theme.css";
import "./components/components.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { followLink } from "./api/links.js";
import { queryClient } from "./api/query-client.js";
import { App } from "./app/app.js";
import { ignoreSecondClick } from "./components/button.js";
import { guardBackAndForward } from "./routing/route.js";
import { recordScrollPositions } from "./routing/scroll.js";
import { unsavedFields } from "./routing/unsaved-input.js";

// Pasting a sign-in link into a tab that already shows the board changes only the fragment, and reloads nothing.
addEventListener("hashchange", followLink);
void followLink();
addEventListener("beforeunload", (event) => unsavedFields().length > 0 && event.preventDefault());
guardBackAndForward();
recordScrollPositions();
addEventListener("click", ignoreSecondClick, { capture: true });

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <App />
  </QueryClientProvider>,
);
