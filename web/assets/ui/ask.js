import { h } from "./dom.js";
import { form, iconButton } from "./parts.js";

/** @import { Child } from "./dom.js" */

/**
 * Asks before doing something. The dialog closes once it is done, and otherwise shows why it was not.
 * @param {string} title
 * @param {Child} content What will happen, and any fields.
 * @param {string} verb What the button says.
 * @param {(values: Record<string, string>) => Promise<unknown>} submit
 */
export function ask(title, content, verb, submit) {
  const close = () => dialog.close();
  const buttons = h(
    "div",
    "actions",
    h("button", "button primary", verb),
    h("button", { type: "button", class: "button", onclick: close }, "Go back"),
  );
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { class: "centred", "aria-label": title, onclose: () => dialog.remove() },
    h("header", {}, h("h2", {}, title), iconButton("cross", "Close", close)),
    form("dialog-body stack", (values) => submit(values).then(close), content, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  addEventListener("hashchange", close, { once: true });
  /** @type {HTMLElement | null} */ (dialog.querySelector("textarea, input:not([type=radio])"))?.focus();
}
