import { h } from "../ui/dom.js";
import { field } from "../ui/parts.js";

/** @import { Page } from "./view.js" */

/**
 * Asks for the reason of a ruling. The demo is public, so nothing can be typed there.
 * @param {Page} page
 * @param {string} key
 * @param {string} placeholder
 */
export function rulingReason({ isDemo }, key, placeholder) {
  const given = isDemo ? { readonly: true, value: "Decided while trying the demo." } : { placeholder };
  return field("Reason", h("input", { name: "reason", required: true, "data-key": `${key}-reason`, ...given }));
}
