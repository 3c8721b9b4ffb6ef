import "@fontsource-variable/inter/wght.css";
import "./theme.css";
import "./components/components.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queryClient } from "./api/query-client.js";
import { takeCodeFromAddress } from "./api/session.js";
import { App } from "./app/app.js";
import { guardBrowserSteps } from "./routing/route.js";
import { hasUnsent } from "./routing/unsaved-input.js";

// A link that is pasted into a tab which shows the board already changes only the fragment.
addEventListener("hashchange", takeCodeFromAddress);
void takeCodeFromAddress();
addEventListener("beforeunload", (event) => hasUnsent() && event.preventDefault());
guardBrowserSteps();

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <App />
  </QueryClientProvider>,
);
