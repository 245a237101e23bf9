// What an operator can do with a flight.
import { get, post } from "../api/http.js";
import { may } from "../api/session.js";
import { ask } from "../ui/ask.js";
import { download, h } from "../ui/dom.js";
import { capitalised, duration, moment, movement } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { action, field, section } from "../ui/parts.js";
import { isLive, standingOf, timeSpan } from "./standing.js";
import { changes, flightName } from "./words.js";

/** @import { Panel } from "./view.js" */

/** A mission that leaves further off schedule than this has its booking moved, whatever its uncertainty. It is the server's DepartureErrorS. */
const MISSION_SPARE_S = 5;

/**
 * @param {Panel} panel
 * @param {Api.Route} route
 */
export function flightActions(panel, route) {
  const { operator, report, sky } = panel;
  const standing = standingOf(route, sky.day.now());
  const { state } = standing;
  const isOwn = route.project === operator?.project;
  const flies = isOwn && may(operator, "fly");
  const mayEnd = flies || may(operator, "admin");
  const isClear = standing.tone !== "bad";
  const hasLine = route.trajectory.length > 0;
  /** @type {(label: string, work: (panel: Panel, route: Api.Route) => unknown, isMain?: boolean) => HTMLElement} */
  const button = (label, work, isMain) =>
    action({ class: isMain ? "button primary" : "button", "data-key": label }, label, report, async () =>
      work(panel, route),
    );
  /** @type {(format: string, label: string) => HTMLElement} */
  const save = (format, label) =>
    action({ "data-key": label }, [icon("download"), label], report, async () => {
      const file = await get(`/v1/routes/${route.route_id}/export`, { query: { format }, asFile: true });
      download(file.name, file);
    });
  const exportable = isOwn && isLive(standing) && hasLine && !route.barred_by?.length;
  const hasFlown = state === "active" || state === "completed";
  return h(
    "div",
    { class: "actions", "data-version": `${route.route_id} ${route.version}` },
    flies && [
      state === "planned" &&
        (isClear ? button("Book this flight", book, true) : button("Plan again", replan, !route.alternatives)),
      state === "preempted" && route.preemption?.offered_departure && button("Take the new departure", rebook, true),
      state === "committed" && isClear && button("Take off", takeOff, true),
      state === "active" && hasLine && button("Divert", panel.divert, !isClear),
      hasFlown && route.maneuver && !route.episode_id && button("Report the maneuver", reportOutcome),
    ],
    mayEnd && state === "active" && button("Finish", finish),
    mayEnd &&
      ["planned", "committed", "preempted"].includes(state) &&
      button(state === "planned" ? "Discard" : "Cancel booking", cancel),
    exportable && [
      route.source_name ? save("", "File to fly") : route.holds_mission && save("qgc", "QGC plan"),
      save("geojson", "GeoJSON"),
    ],
    exportable &&
      route.source_name &&
      route.changes &&
      h("p", "footnote", `The original, ${route.source_name}, must not be flown: it lacks the booking's changes.`),
    exportable &&
      route.diverted_at &&
      h(
        "p",
        "footnote",
        route.load_time_s
          ? `Load the new file within ${duration(route.load_time_s)} of diverting: the old way is held for no longer.`
          : "No time is held for loading a file, so turn the vehicle as booked at once.",
      ),
  );
}

/**
 * A blocked plan's other ways, which the map shows by number.
 * @param {Panel} panel
 * @param {Api.Route} route
 */
export function alternatives(panel, route) {
  if (!route.alternatives || standingOf(route, panel.sky.day.now()).state !== "planned") return null;
  const flies = route.project === panel.operator?.project && may(panel.operator, "fly");
  const rows = route.alternatives.map((way, i) => {
    const lateS = way.adjustment.land_later_s;
    const landing = lateS < 0.5 ? "lands on time" : `lands ${duration(Math.round(lateS))} late`;
    const attributes = {
      class: "button small",
      "aria-label": `Book way ${i + 1}`,
      "data-version": `${route.route_id} ${route.version}`,
    };
    return h(
      "li",
      "row",
      h("div", {}, h("p", {}, capitalised(changes(way).join(" and "))), h("small", {}, `Way ${i + 1} · ${landing}`)),
      flies && action(attributes, "Book", panel.report, () => bookAlternative(panel, route, way)),
    );
  });
  return section("Other ways", "Clear when planned", h("ul", "rows", rows));
}

/**
 * @param {Api.Route} route
 * @param {string} verb
 * @param {object} [body]
 * @returns {Promise<Api.Route>}
 */
function send(route, verb, body) {
  return post(`/v1/routes/${route.route_id}/${verb}`, body);
}

/** @param {Api.Route} shown The server books this very version's trajectory, or nothing. */
function commitAsShown(shown) {
  return send(shown, "commit", { as_planned: true, expected_version: shown.version });
}

/** @typedef {(panel: Panel, route: Api.Route) => any} Work */

/** @type {Work} */
const book = ({ change }, route) => change(() => commitAsShown(route));

/** @type {Work} */
const replan = ({ change }, route) => change(() => send(route, "replan"));

/**
 * @param {Panel} panel
 * @param {Api.Route} route
 * @param {Api.Alternative} way
 */
function bookAlternative({ change }, route, way) {
  const shapeOf = (/** @type {Partial<Api.Alternative>} */ { trajectory = [], volumes = [] }) =>
    JSON.stringify([trajectory, volumes]);
  return change(async () => {
    const planned = await send(route, "replan", { flexibility: way.flexibility, allow_maneuvers: false });
    if (planned.verdict === "blocked" || shapeOf(planned) !== shapeOf(way)) {
      throw new Error("nothing was booked: the sky has changed since that way was found. Check the new plan.");
    }
    await commitAsShown(planned);
  });
}

/** @type {Work} */
function rebook({ change }, route) {
  const offered = moment(route.preemption?.offered_departure ?? 0);
  const effect = `It keeps its path and leaves ${offered}. If that has passed or been taken, it leaves at the next clear moment, about ten minutes later at most.`;
  ask(`Book ${flightName(route)} again?`, h("p", {}, effect), "Book it", () => change(() => send(route, "commit")));
}

/** @type {Work} */
function takeOff({ change, sky }, route) {
  const earlyS = Math.round((timeSpan(route).startMs - sky.day.now()) / 1000);
  const offS = Math.abs(earlyS);
  const moves = offS > route.time_uncertainty_s ? "moves" : "may move";
  const moved = `That is ${duration(offS)} ${earlyS > 0 ? "before" : "after"} its booked departure, so the whole booking ${moves} to now.`;
  const content = [
    h(
      "p",
      {},
      `This records that ${route.vehicle.id} is leaving the ground now, if its way is still clear. It sends the vehicle nothing.`,
    ),
    offS > Math.min(route.time_uncertainty_s, MISSION_SPARE_S) && h("p", "notice", moved),
  ];
  ask(`Take off ${flightName(route)}?`, content, "It is taking off", () => change(() => send(route, "activate")));
}

/** @type {Work} */
function finish(panel, route) {
  const effect = `Do this only once ${route.vehicle.id} is on the ground: others can then book its airspace.`;
  end(panel, route, "complete", `Finish ${flightName(route)}?`, effect, "It has landed");
}

/** @type {Work} */
function cancel(panel, route) {
  const [title, effect, verb] =
    route.state === "planned"
      ? ["Discard", "The plan can then no longer be booked.", "Discard the plan"]
      : ["Cancel", "Its airspace is freed, and this cannot be undone.", "Cancel the booking"];
  end(panel, route, "cancel", `${title} ${flightName(route)}?`, effect, verb);
}

/** @type {(panel: Panel, route: Api.Route, path: string, title: string, effect: string, verb: string) => void} */
function end({ operator, change }, route, path, title, effect, verb) {
  const isOwn = route.project === operator?.project;
  const reason = field(
    isOwn ? "Reason (optional)" : `Reason, which ${route.project} will see`,
    h("input", { name: "reason", required: !isOwn }),
  );
  ask(title, [h("p", {}, effect), reason], verb, (values) => change(() => send(route, path, values)));
}

/** @type {Work} */
function reportOutcome({ change }, route) {
  const content = [
    h(
      "p",
      {},
      `It ${route.maneuver && movement(route.maneuver)}. Every project can read your report, and once verified it guides other flights.`,
    ),
    field(
      "How did it go?",
      h("input", { name: "outcome", required: true }),
      "A few words, such as safe, or drifted in the hold",
    ),
    field("Notes (optional)", h("input", { name: "notes" })),
  ];
  ask(`Report on ${flightName(route)}`, content, "File the report", (values) =>
    change(() => send(route, "outcome", values)),
  );
}
