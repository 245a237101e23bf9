// Why the featured flight flies as it does: who yielded, what was recalled, and what the rules allowed.
import { get, post } from "../api/http.js";
import { isPublic, may } from "../api/session.js";
import { link, linkHere } from "../app/place.js";
import { ruleBadges } from "../receipt/rules.js";
import { download, h } from "../ui/dom.js";
import { capitalised, clock, count, distance, encounter, gap, measure, moment, movement, words } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { action, badge, mark, meter, section } from "../ui/parts.js";

/** @import { Snapshot } from "./snapshot.js" */
/** @import { Panel } from "./view.js" */

/** @param {Panel} panel */
export function decision(panel) {
  const { routes, policy } = panel.sky;
  const [route] = routes;
  const cards = routes.map((each, rank) => flightCard(panel, each, rank));
  return [
    h("div", "flight-cards", cards),
    route.verdict !== "clear" && !route.adjustment && recalled(route),
    route.maneuver && comparison(route, route.maneuver, policy),
    candidates(route, policy),
    !panel.sky.race && section("Rules", null, ruleBadges(route.safety.rules)),
    route.memories.length > 0 &&
      h("p", "footnote", `Recalled by ${route.providers.embedder}, ranked by ${route.providers.ranker}.`),
  ];
}

/**
 * @param {Snapshot} sky
 * @param {Api.Route} route
 */
export function standingBadge(sky, route) {
  if (route.overdue) return badge("bad", "Overdue", "warning");
  switch (sky.standingOf(route)) {
    case "blocked":
      return badge("bad", "Blocked");
    case "planned":
      return badge("plain", "Not booked");
    case "pending":
      return badge("wait", "Awaiting the feed");
    case "confirmed":
      return badge("good", "Confirmed");
    default:
      return badge("plain", capitalised(route.state));
  }
}

/**
 * @param {Panel} panel
 * @param {Api.Route} route
 * @param {number} rank
 */
function flightCard(panel, route, rank) {
  const racer = panel.sky.race?.racers.find((each) => each.route.route_id === route.route_id);
  const details = [
    route.retry_count !== undefined && count(route.retry_count, "retry", "retries"),
    racer && `via ${racer.broker}`,
    racer?.refused_by.length && `refused by ${racer.refused_by.join(", ")}`,
    !racer && route.project,
  ];
  const receipt =
    route.receipt_id && h("a", { href: linkHere({ receipt: route.receipt_id }) }, icon("receipt"), "Receipt");
  return h(
    "article",
    `flight-card ${rank === 0 ? "first" : "other"}`,
    h("header", {}, h("h2", {}, route.vehicle.id), standingBadge(panel.sky, route)),
    h("p", {}, outcome(route)),
    h("footer", {}, h("span", {}, details.filter(Boolean).join(" · ")), receipt),
    rank === 0 && route.project === panel.caller?.project && routeActions(panel, route),
  );
}

/** @param {Api.Route} route */
function outcome({ verdict, maneuver, adjustment, earliest_clear_departure: departure }) {
  if (verdict === "blocked") {
    return ["No candidate is safe. ", departure && `The earliest clear departure is ${moment(departure)}.`];
  }
  if (adjustment) {
    const { depart_later_s: laterS, climb_m: climbM, detours } = adjustment;
    const changes = [
      laterS > 0 && `leaves ${measure(laterS, "s")} later`,
      climbM !== 0 && `cruises ${distance(Math.abs(climbM))} ${climbM > 0 ? "higher" : "lower"}`,
      detours > 0 && "goes round zones",
    ];
    return ["Adjusted: ", h("strong", {}, changes.filter(Boolean).join(" and ")), "."];
  }
  if (!maneuver) return "Its path was clear, so it flies as filed.";
  return [
    "Yields: ",
    h("strong", {}, movement(maneuver)),
    maneuver.memory_id ? `, as in episode ${maneuver.memory_id}.` : ", the cheapest safe maneuver.",
  ];
}

/**
 * @param {Panel} panel
 * @param {Api.Route} route
 */
function routeActions({ caller, report, change }, route) {
  const path = `/v1/routes/${route.route_id}`;
  /** @type {(verb: string, label: string, className: string) => HTMLElement} */
  const write = (verb, label, className) =>
    action({ class: className, "data-key": verb }, label, report, () => change(() => post(`${path}/${verb}`)));
  /** @type {(format: string, label: string) => HTMLElement} */
  const save = (format, label) =>
    action({ "data-key": format || "own" }, [icon("download"), label], report, async () => {
      const file = await get(`${path}/export`, { query: { format }, asFile: true });
      download(file.name, file);
    });
  const flies = may(caller, "fly");
  const exportable = (route.state === "committed" || route.state === "active") && route.trajectory.length > 0;
  return h(
    "div",
    "actions",
    flies &&
      route.state === "planned" &&
      route.verdict !== "blocked" &&
      write("commit", "Commit this route", "button primary"),
    flies &&
      route.state === "planned" &&
      route.verdict === "blocked" &&
      write("commit", "Prove again and commit", "button"),
    exportable && [route.source_name ? save("", "File to fly") : save("qgc", "QGC plan"), save("geojson", "GeoJSON")],
    flies && route.state === "committed" && write("cancel", "Cancel booking", "button"),
    exportable &&
      route.source_name &&
      route.changes &&
      h("p", "footnote", `The original, ${route.source_name}, must not be flown: it lacks the booking's changes.`),
  );
}

/** @param {Api.Route} route */
function recalled({ memories, maneuver, use_memory }) {
  const rows = memories.map((episode) => {
    const followed = episode.id === maneuver?.memory_id;
    const title = isPublic
      ? episode.title
      : h("a", { href: link("memory/episodes", { id: episode.id }) }, episode.title);
    return h(
      "li",
      followed ? "row chosen" : "row",
      mark(followed ? "recalled" : "plain"),
      h(
        "div",
        {},
        h("p", {}, title),
        h("small", {}, followed && h("b", {}, "Followed · "), `${episode.id} · ${encounter(episode.encounter)}`),
      ),
      meter(episode.similarity, 3),
    );
  });
  const none = use_memory
    ? "No verified episode of this region and class is similar enough."
    : "Memory was off, so cost alone chose.";
  return section(
    "Memory proposes",
    rows.length > 0 && "Similarity",
    rows.length > 0 ? h("ol", "rows", rows) : h("p", "muted", none),
  );
}

/**
 * @param {Api.Route} route
 * @param {Api.Choice} chosen
 * @param {Api.Policy} policy
 */
function comparison(route, chosen, policy) {
  const cheapest = policy.maneuvers.find((maneuver) => maneuver.id === route.counterfactual.without_memory);
  if (!chosen.memory_id || !cheapest) return null;
  /** @type {(title: string, maneuver: Api.Maneuver) => HTMLElement} */
  const side = (title, maneuver) => {
    const delay = maneuver.delay_s > 0 ? `${measure(maneuver.delay_s, "s")} late` : "On time";
    const cost = `${delay} · ${maneuver.energy_pct}% energy`;
    return h("div", {}, h("small", {}, title), h("strong", {}, capitalised(movement(maneuver))), h("small", {}, cost));
  };
  return h("div", "comparison", side("With memory", chosen), side("Without it", cheapest));
}

/**
 * @param {Api.Route} route
 * @param {Api.Policy} policy
 */
function candidates(route, policy) {
  const rows = route.candidates.map((candidate) => {
    const flown =
      candidate.safe && candidate.id === (route.maneuver?.id ?? (route.adjustment ? "ADJUSTED" : "AS-FILED"));
    const verdict = candidate.safe ? (flown ? "Chosen" : "Safe") : "Unsafe";
    const putLast = candidate.put_last && h("small", {}, `Put last: ${candidate.put_last.detail}`);
    const name = h("p", { title: candidate.id }, capitalised(candidate.name));
    return h(
      "li",
      flown ? "row chosen" : "row",
      mark(candidate.safe ? "good" : "bad"),
      h("div", {}, name, candidate.failures.map(reason), putLast),
      h("span", "verdict", verdict),
    );
  });
  const minimum = `${distance(policy.horizontal_separation_m)} across or ${distance(policy.vertical_separation_m)} up`;
  return section("Geometry decides", minimum, h("ul", "rows", rows));
}

/** @param {Api.RuleResult} failure */
function reason({ rule, detail, witnesses: [witness] = [] }) {
  const isApproach = witness?.route_id && witness.horizontal_m !== undefined;
  const what = isApproach ? gap(witness) : (witness?.name ?? detail ?? "failed");
  return h("small", {}, `${words(rule)}: ${what}`, witness && `, at ${clock(witness.time)}`);
}
