// Giving, correcting and ruling on verdicts.
import { post } from "../api/http.js";
import { may } from "../api/session.js";
import { ask } from "../ui/ask.js";
import { h } from "../ui/dom.js";
import { verbatim } from "../ui/markdown.js";
import { form } from "../ui/parts.js";
import { arrivalNotice } from "./drafts.js";
import { inPlainWords, isOutdated } from "./refusals.js";
import { rulingReason } from "./ruling.js";

/** @import { Page } from "./view.js" */

export const DRAFT = "episode-";
const [SAFE, REJECTED] = ["verified-safe", "rejected"];

/** @param {Api.Episode} episode An outcome is free text, so any but these needs a second look. */
export function readsAsSafe({ outcome }) {
  return !outcome || /^(safe|kept separation)\.?$/i.test(outcome.trim());
}

/** @param {Api.Verdict} verdict */
export function stands({ state }) {
  return state === "active" || state === "disputed";
}

/** @param {string} reviewer As PROJECT/AGENT. */
export function reviewerName(reviewer) {
  return reviewer.replace(/^([^/]*)\/(.*)$/, "$2 ($1)");
}

/**
 * @param {Page} page
 * @param {Api.Episode} episode
 */
export function reviewForm(page, episode) {
  const { caller, drafts } = page;
  if (!caller || !may(caller, "verify")) return null;
  if (episode.filed_by.project === caller.project && episode.filed_by.agent === caller.agent)
    return h("p", "muted", "You filed this episode, so someone else must review it.");

  const key = DRAFT + episode.id;
  const current = episode.verdicts.filter(stands);
  const own = current.findLast((verdict) => verdict.reviewer === `${caller.project}/${caller.agent}`);
  const ids = current.map((verdict) => verdict.claim_id);

  /** @type {(verb: string, outcome: string, reason: string) => Promise<void>} */
  async function send(verb, outcome, reason) {
    // The revision makes sure that no verdict which came meanwhile is overruled unseen.
    const expected_revision = verb === "resolve" ? episode.conflict?.revision : undefined;
    try {
      await post(`/v1/episodes/${encodeURIComponent(episode.id)}/${verb}`, { outcome, reason, expected_revision });
    } catch (error) {
      if (isOutdated(error)) await page.refresh();
      inPlainWords(error);
    }
    drafts.discard(key);
    await page.refresh();
  }
  /** @param {Record<string, string>} values */
  async function submit({ choice, reason }) {
    const [verb, outcome] = choice.split(" ");
    if (outcome === REJECTED || readsAsSafe(episode)) return send(verb, outcome, reason);
    ask(
      "Was it safe?",
      [
        h("p", {}, "A verified episode leads other flights to fly the same maneuver. Its operator reported:"),
        h("div", "outcome wait", h("strong", {}, verbatim(episode.outcome ?? ""))),
      ],
      "It was safe",
      () => send(verb, outcome, reason),
    );
  }

  /** @type {(verb: string, outcome: string, label: string) => HTMLElement} */
  const button = (verb, outcome, label) => {
    const value = `${verb} ${outcome}`;
    return h("button", { class: "button", name: "choice", value, "data-key": `${key} ${value}` }, label);
  };
  /** @type {(outcome: string, first: string, changed: string) => HTMLElement} */
  const verdict = (outcome, first, changed) =>
    button("review", outcome, !own ? first : own.outcome === outcome ? "Change my reason" : changed);
  const element = form(
    "stack",
    submit,
    // As the form's first button, this keeps Enter in the field from choosing a verdict.
    h("button", { disabled: true, hidden: true }),
    arrivalNotice(drafts.arrivals(key, ids), "Another verdict"),
    h(
      "div",
      "inline-form",
      rulingReason(page, key, "What the flight logs show"),
      verdict(SAFE, readsAsSafe(episode) ? "Verify as safe" : "Safe, despite the report", "Change to safe"),
      verdict(REJECTED, "Reject", "Change to rejected"),
    ),
    episode.standing === "disputed" &&
      h(
        "div",
        "actions",
        h("span", "muted", "Or end the dispute, and overrule the other side:"),
        button("resolve", SAFE, "Resolve as safe"),
        button("resolve", REJECTED, "Resolve as rejected"),
      ),
  );
  return drafts.attach(key, ids, element);
}
