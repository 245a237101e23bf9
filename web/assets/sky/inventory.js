// Everything in the sky as lists, which also reach what is far from the stage or hard to point at.
import { linkHere } from "../app/place.js";
import { timeSpan } from "../scene/flights.js";
import { h } from "../ui/dom.js";
import { count, distance, moment, movement, words } from "../ui/format.js";
import { badge, empty, facts, section } from "../ui/parts.js";
import { standingBadge } from "./decision.js";
import { byDeparture } from "./snapshot.js";

/** @import { Child } from "../ui/dom.js" */
/** @import { Snapshot } from "./snapshot.js" */

/** @param {Snapshot} sky */
export function inventory(sky) {
  const { routes, zones, corridors, cursor } = sky.world;
  if (routes.length + zones.length + corridors.length === 0) {
    return empty("Nothing is in the sky", "Committed routes, geozones and corridors are listed here.");
  }
  const zoneRows = zones.map((zone) =>
    row({ zone: zone.id }, zone.name ?? zone.identifier, words(zone.restriction), blocking(zone)),
  );
  const corridorRows = corridors.map((corridor) =>
    h("li", "row", h("p", {}, corridor.name), h("span", "verdict", `${count(corridor.capacity, "route")} at a time`)),
  );
  const flightRows = byDeparture(routes).map((route) => {
    const detail = [moment(timeSpan(route).startMs), route.maneuver && ` · ${movement(route.maneuver)}`];
    return row({ route: route.route_id }, route.vehicle.id, detail, standingBadge(sky, route));
  });
  return [
    cursor && h("p", "notice", "The sky holds more than is shown: these are the first of each kind, up to 1,000."),
    list("Zones", zoneRows),
    list("Corridors", corridorRows),
    list("Flights", flightRows),
  ];
}

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 */
function list(title, rows) {
  return rows.length > 0 && section(title, rows.length, h("ul", "rows", rows));
}

/**
 * @param {{route?: string, zone?: string}} subject
 * @param {string} name
 * @param {Child} detail
 * @param {Child} status
 */
function row({ route, zone }, name, detail, status) {
  const href = linkHere({ route, zone, panel: undefined });
  return h("li", {}, h("a", { class: "row", href }, h("div", {}, h("p", {}, name), h("small", {}, detail)), status));
}

/** @param {Api.Zone} zone */
function blocking(zone) {
  return zone.blocking ? badge("bad", "Blocks", "unlinked") : badge("plain", "Advisory");
}

/** @param {Api.Zone} zone */
export function zoneDetail(zone) {
  const heights = zone.layers.map(({ lower_m, upper_m }) => {
    const [from, to] = [lower_m, upper_m].map((heightM) => heightM !== undefined && `${distance(heightM)} W84`);
    return h("p", {}, `${from || "The ground"} to ${to || "no limit"}`);
  });
  return section(
    "Geozone",
    blocking(zone),
    facts([
      ["Identifier", zone.identifier],
      ["Restriction", words(zone.restriction)],
      ["Heights", heights],
      ["Applies", zone.periods?.length ? `On a schedule of ${count(zone.periods.length, "period")}` : "Always"],
      ["Authorised", zone.authorised_projects.join(", ") || "No project"],
      ["Message", zone.message],
    ]),
  );
}
