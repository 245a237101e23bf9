import { isPublic } from "../api/session.js";
import { link, linkHere } from "../app/place.js";
import { h } from "../ui/dom.js";
import { clock, shortId, words } from "../ui/format.js";
import { section } from "../ui/parts.js";

/**
 * @param {Api.Event[]} events Newest first.
 * @param {Map<string, string>} vehicles By route id.
 */
export function eventList(events, vehicles) {
  const rows = events.map((event) => {
    const name = vehicles.get(event.subject_id) ?? shortId(event.subject_id);
    const href = subjectLink(event);
    return h(
      "li",
      {},
      h("span", "position", `#${event.position}`),
      h("time", { datetime: event.committed_at }, clock(event.committed_at)),
      h("span", "type", words(event.type)),
      href ? h("a", { class: "subject", href }, name) : h("span", "subject", name),
    );
  });
  const list = rows.length > 0 ? h("ol", "event-list", rows) : h("p", "muted", "Nothing has happened lately.");
  return section("Live events", "Sealed in the ledger · UTC", list);
}

/** @param {Api.Event} event */
function subjectLink({ type, subject_id: id, facts }) {
  if (facts?.receipt_id) return linkHere({ receipt: facts.receipt_id });
  if (type.startsWith("route.")) return link("sky", { route: id });
  if (type.startsWith("episode.") && !isPublic) return link("memory/episodes", { id });
  return null;
}
