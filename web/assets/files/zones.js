// The form that imports a file of geozones.
import { post } from "../api/http.js";
import { link } from "../app/place.js";
import { fill, h } from "../ui/dom.js";
import { count, moment, shortId, words } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { form } from "../ui/parts.js";
import { readingNotes } from "./mission.js";

/** @import { Upload } from "./intake.js" */

const PREVIEWED_ZONES = 8;
// Batches stay under a Lambda function's payload, and well within a request's deadline.
const BATCH_BYTES = 4 * 1024 * 1024;
const BATCH_ZONES = 1000;

/**
 * @param {Upload} upload
 * @param {Api.ZonesFile} reading
 */
export function zonesForm({ finish }, { format, notes, request }) {
  const { zones } = request;
  const rows = zones
    .slice(0, PREVIEWED_ZONES)
    .map((zone) =>
      h("li", "row", h("p", {}, zone.name ?? zone.identifier), h("span", "verdict", words(zone.restriction))),
    );
  const element = h("div");
  const preview = form(
    "stack",
    async () => fill(element, result(await add(zones), finish)),
    readingNotes(format, notes),
    h("ul", "rows", rows),
    zones.length > rows.length && h("p", "muted", `And ${zones.length - rows.length} more.`),
    h("button", "button primary", `Import ${count(zones.length, "zone")}`),
  );
  fill(element, preview);
  return element;
}

/** @param {Api.ZoneRequest[]} zones */
async function add(zones) {
  /** @type {Api.ZonesAdded} */
  let all = { zones: [], affected: [] };
  for (const batch of batches(zones)) {
    const added = await post("/v1/zones", { zones: batch }).catch((error) => {
      if (all.zones.length === 0) throw error;
      throw new Error(
        `only ${all.zones.length} of ${zones.length} zones are in force, so import the file again: ${error.message}`,
      );
    });
    all = { zones: all.zones.concat(added.zones), affected: all.affected.concat(added.affected) };
  }
  return all;
}

/** @param {Api.ZoneRequest[]} zones */
function* batches(zones) {
  let [start, batchBytes] = [0, 0];
  for (const [i, zone] of zones.entries()) {
    const bytes = new TextEncoder().encode(JSON.stringify(zone)).length;
    batchBytes += bytes;
    if (i > start && (batchBytes > BATCH_BYTES || i - start === BATCH_ZONES)) {
      yield zones.slice(start, i);
      [start, batchBytes] = [i, bytes];
    }
  }
  yield zones.slice(start);
}

/**
 * @param {Api.ZonesAdded} added
 * @param {Upload["finish"]} finish
 */
function result({ zones, affected }, finish) {
  const fresh = zones.filter((zone) => zone.new).length;
  const rows = affected.map(({ route_id: route = "", name, time }) => {
    const open = h(
      "button",
      { type: "button", class: "button small", onclick: () => finish(link("sky", { route })) },
      "Show",
    );
    return h(
      "li",
      "row",
      h("div", {}, h("p", {}, `Route ${shortId(route)}`), h("small", {}, `${name} · ${moment(time)}`)),
      open,
    );
  });
  const show = () => finish(link("sky", { zone: zones[0].id }));
  return h(
    "div",
    { class: "stack", role: "status" },
    h(
      "p",
      {},
      `Added ${count(fresh, "zone")}.`,
      fresh < zones.length && ` ${zones.length - fresh} had been added before.`,
    ),
    rows.length > 0
      ? [
          h("p", "notice bad", icon("warning"), "These bookings now cross a zone, and have not been cancelled."),
          h("ul", "rows", rows),
        ]
      : h("p", "muted", "No booking is affected."),
    h("button", { type: "button", class: "button primary", onclick: show }, "Show in the sky"),
  );
}
