// The review queue. An episode guides no vehicle until its reviewers agree that it was safe.
import { get, post } from "../api/http.js";
import { allEpisodes } from "../api/memory.js";
import { may } from "../api/session.js";
import { link } from "../app/place.js";
import { h } from "../ui/dom.js";
import { count, measure, words } from "../ui/format.js";
import { badge, empty, field, form, mark, section } from "../ui/parts.js";

/** @import { Tone } from "../ui/parts.js" */
/** @import { Page } from "./view.js" */

/** @type {Record<Api.Episode["standing"], Tone>} */
const STANDING_TONES = { unverified: "wait", disputed: "bad", "verified-safe": "good", rejected: "bad" };

/** @param {Page} page */
export async function episodesPage(page) {
  if (page.query.id) {
    const episode = await get(`/v1/episodes/${encodeURIComponent(page.query.id)}`);
    return section("Episode", h("a", { href: link("memory/episodes") }, "All episodes"), episodeCard(page, episode));
  }
  const episodes = await allEpisodes();
  const waiting = episodes.filter((episode) => episode.standing === "unverified" || episode.standing === "disputed");
  const judged = episodes.filter((episode) => !waiting.includes(episode));
  return [
    section(
      "Review queue",
      "Only verified episodes guide a flight",
      waiting.length > 0
        ? h(
            "div",
            "stack",
            waiting.map((episode) => episodeCard(page, episode)),
          )
        : empty("Nothing awaits review", "Episodes arrive when operators report how a maneuver went."),
    ),
    judged.length > 0 &&
      section("Reviewed", count(judged.length, "episode"), h("ul", "rows card-list", judged.map(episodeRow))),
  ];
}

/** @param {Api.Episode} episode */
function standing(episode) {
  return badge(STANDING_TONES[episode.standing], words(episode.standing));
}

/** @param {Api.Episode} episode */
function particulars({ id, region, vehicle_class, maneuver_id }) {
  return h("small", {}, [id, maneuver_id, region, vehicle_class].join(" · "));
}

/** @param {Api.Episode} episode */
function episodeRow(episode) {
  const href = link("memory/episodes", { id: episode.id });
  return h(
    "li",
    {},
    h("a", { class: "row", href }, h("div", {}, h("p", {}, episode.title), particulars(episode)), standing(episode)),
  );
}

/**
 * @param {Page} page
 * @param {Api.Episode} episode
 */
function episodeCard(page, episode) {
  const { encounter, verdicts } = episode;
  const figures = [
    ["Merge angle", `${Math.round(encounter.merge_angle_deg)}°`],
    ["Closing speed", measure(encounter.closing_speed_mps, "m/s")],
    ["Crosswind", measure(encounter.crosswind_kn, "kn")],
    ["Battery", `${Math.round(encounter.battery_pct)}%`],
  ];
  return h(
    "article",
    "card episode",
    h("header", {}, h("div", {}, h("h3", {}, episode.title), particulars(episode)), standing(episode)),
    h(
      "dl",
      "figures",
      figures.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
    ),
    h("p", "muted", `Filed by ${episode.filed_by.project} / ${episode.filed_by.agent}. `, episode.notes),
    verdicts.length > 0 && h("ul", "rows", verdicts.map(verdictRow)),
    may(page.caller, "verify") && reviewForm(page, episode),
  );
}

/** @param {Api.Verdict} verdict */
function verdictRow({ outcome, reason, reviewer, state }) {
  const stands = state === "active" || state === "disputed";
  const tone = outcome === "rejected" ? "bad" : "good";
  const by = `${words(outcome)} by ${reviewer}${stands ? "" : ` (${state})`}`;
  return h("li", "row", mark(stands ? tone : "plain"), h("div", {}, h("p", {}, reason), h("small", {}, by)));
}

/**
 * @param {Page} page
 * @param {Api.Episode} episode
 */
function reviewForm({ refresh }, episode) {
  const isDisputed = episode.standing === "disputed";
  /** @param {Record<string, string>} verdict */
  async function submit(verdict) {
    await post(`/v1/episodes/${encodeURIComponent(episode.id)}/${isDisputed ? "resolve" : "review"}`, verdict);
    await refresh();
  }
  /** @type {(outcome: string, label: string, className: string) => HTMLElement} */
  const choice = (outcome, label, className) =>
    h("button", { class: className, name: "outcome", value: outcome }, label);
  return form(
    "inline-form",
    submit,
    // As the form's first button, this keeps Enter in the field from choosing a verdict.
    h("button", { disabled: true, hidden: true }),
    field(
      "Reason",
      h("input", {
        name: "reason",
        required: true,
        "data-key": `reason-${episode.id}`,
        placeholder: "What the flight logs show",
      }),
    ),
    choice("verified-safe", isDisputed ? "Resolve as safe" : "Verify as safe", "button primary"),
    choice("rejected", isDisputed ? "Resolve as rejected" : "Reject", "button"),
  );
}
