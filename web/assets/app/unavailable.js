import { h } from "../ui/dom.js";
import { badge } from "../ui/parts.js";

const RETRY_MS = 4000;

/** @returns {Promise<string | null>} Why the service cannot answer, or null if it can. */
export async function outage() {
  const response = await fetch("/healthz", { cache: "no-store" }).catch(() => null);
  if (!response) return "The server cannot be reached.";
  return response.status >= 500 ? "The server cannot read its database." : null;
}

/**
 * Replaces every view, since stale routes would look current.
 * @param {string} cause
 * @param {AbortSignal} signal
 * @param {() => void} retry
 */
export function unavailableScreen(cause, signal, retry) {
  const timer = setInterval(async () => {
    if (!(await outage()) && !signal.aborted) retry();
  }, RETRY_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  return h(
    "main",
    "screen",
    h(
      "div",
      { class: "screen-card", role: "alert" },
      badge("bad", "No data", "warning"),
      h("h1", {}, "Fleetline is unavailable"),
      h(
        "p",
        "lede",
        cause,
        " Nothing is shown, because it could be out of date. This page comes back when the service does.",
      ),
      h("button", { type: "button", class: "button", onclick: retry }, "Try again now"),
    ),
  );
}
