import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { externalLink, webUrl } from "../ui/markdown.js";
import { badge } from "../ui/parts.js";

/** The source label of the text that the demo generates. */
const INVENTED = "invented";

/**
 * Says where a text came from, with a link only if the exact revision and lines are known.
 * @param {Api.Source} origin
 * @param {string} [ownCopy] The address of those lines on this site.
 */
export function sourceLine({ source, source_id: name, extra }, ownCopy) {
  if (source === INVENTED)
    return h("div", "source", h("span", "path", name), badge("plain", "Invented, no source", "unlinked"));

  const {
    source_line_start: first,
    source_line_end: last,
    source_revision: revision,
    source_url: address,
  } = extra ?? {};
  const lines = typeof first === "number" && typeof last === "number" ? `:${first}–${last}` : "";
  const version = typeof revision === "string" ? ` @ ${revision.slice(0, 8)}` : "";
  const label = h("span", "path", name, h("span", "lines", lines + version));
  if (ownCopy) return h("div", "source", h("a", { href: ownCopy }, label));
  const url = webUrl(address);
  return h(
    "div",
    "source",
    url ? externalLink(url, label, icon("external")) : label,
    extra?.source_modified === true && badge("plain", "Changed since"),
  );
}
