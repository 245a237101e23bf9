// One claim: what it says, what it rests on, and all that has happened to it.
import { recall } from "../api/memory.js";
import { link, linkHere } from "../app/place.js";
import { h } from "../ui/dom.js";
import { capitalised, moment, words } from "../ui/format.js";
import { inline } from "../ui/markdown.js";
import { badge, empty, mark, section } from "../ui/parts.js";
import { sourceLine } from "./source.js";

/** @import { Tone } from "../ui/parts.js" */
/** @import { Page } from "./view.js" */

/** @type {Record<string, Tone | undefined>} */
const STATE_TONES = { active: "good", disputed: "bad" };
/** @type {Record<string, Tone | undefined>} */
const EVENT_TONES = { "claim.recorded": "good", "claim.restored": "good", "claim.disputed": "bad" };
/** A longer value is set as code, not as a figure. */
const FIGURE_LENGTH = 24;

/** @param {Page} page */
export async function claimPage({ query: { id, cursor } }) {
  const { claim } = (await recall({ action: "get", kind: "claim", id })).data;
  if (!claim) return empty("There is no such claim", "It may belong to another project.");
  const history = (await recall({ action: "history", id, cursor })).data;
  const disputes = claim.conflict_ids.length > 0 && h("a", { href: link("memory/conflicts") }, "See the conflict");
  return h(
    "div",
    "claim-page",
    section(
      `Claim ${claim.id}`,
      disputes,
      h("article", "card", claim.subject && h("h3", "mono", `${claim.subject} / ${claim.predicate}`), claimBody(claim)),
    ),
    section(
      "History",
      history.cursor && h("a", { href: linkHere({ cursor: history.cursor }) }, "Later events"),
      h(
        "ol",
        "steps",
        (history.events ?? []).map((event) => historyStep(event, claim)),
      ),
    ),
  );
}

/** @param {Api.Claim} claim */
export function claimBody(claim) {
  const value = claim.value === null ? "" : JSON.stringify(claim.value);
  return h(
    "div",
    "claim",
    h(
      "header",
      {},
      h("span", {}, h("strong", {}, claim.actor), ` · ${words(claim.kind).toLowerCase()}`),
      badge(STATE_TONES[claim.state] ?? "plain", capitalised(claim.state)),
    ),
    value &&
      h("p", value.length > FIGURE_LENGTH ? "value long" : "value", claim.polarity < 0 && h("em", {}, "not "), value),
    h("p", "prose", inline(claim.text)),
    claim.support.map(evidence),
  );
}

/** @param {Api.Support} support */
function evidence(support) {
  return h(
    "figure",
    "evidence",
    support.excerpt && h("blockquote", {}, inline(support.excerpt)),
    h(
      "figcaption",
      {},
      sourceLine(support),
      support.state !== "current" && badge("wait", support.state === "stale" ? "Source has changed" : "Unchecked"),
    ),
  );
}

/**
 * @param {Api.ClaimEvent} event
 * @param {Api.Claim} claim
 */
function historyStep(event, claim) {
  const other =
    event.claim_id !== claim.id &&
    h("a", { href: link("memory/claim", { id: event.claim_id }) }, ` (claim ${event.claim_id})`);
  return h(
    "li",
    {},
    mark(EVENT_TONES[event.type] ?? "plain"),
    h(
      "div",
      {},
      h("p", "summary", words(event.type), other),
      h("small", {}, `${event.actor} · ${moment(event.at)}`),
      event.reason && h("p", "muted", event.reason),
    ),
  );
}
