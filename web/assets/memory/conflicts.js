// Claims that disagree, side by side with their evidence.
import { recall, remember } from "../api/memory.js";
import { isPublic, may } from "../api/session.js";
import { link, linkHere } from "../app/place.js";
import { h } from "../ui/dom.js";
import { capitalised, moment } from "../ui/format.js";
import { badge, empty, field, form, section } from "../ui/parts.js";
import { claimBody } from "./claim.js";

/** @import { Page } from "./view.js" */

const PAGE_SIZE = 10;

/** @param {Page} page */
export async function conflictsPage(page) {
  const showsAll = Boolean(page.query.all);
  const { data } = await recall({
    action: "conflicts",
    include_resolved: showsAll,
    limit: PAGE_SIZE,
    cursor: page.query.cursor,
  });
  const cards = await Promise.all((data.conflicts ?? []).map((conflict) => conflictCard(page, conflict)));
  return section(
    showsAll ? "All conflicts" : "Open conflicts",
    h(
      "a",
      { href: link("memory/conflicts", { all: showsAll ? "" : "1" }) },
      showsAll ? "Only open ones" : "Include closed ones",
    ),
    cards.length > 0
      ? h("div", "stack", cards)
      : empty("Nobody disagrees", "A conflict opens when two claims give one thing different values."),
    data.cursor && h("a", { class: "button older", href: linkHere({ cursor: data.cursor }) }, "Older conflicts"),
  );
}

/**
 * @param {Page} page
 * @param {Api.Conflict} conflict
 */
export async function conflictCard(page, conflict) {
  const members = await Promise.all(conflict.members.map(withEvidence));
  const isOpen = conflict.state === "open";
  const resolvable = isOpen && may(page.caller, "review");
  const sides = h(
    "div",
    "sides",
    members.map((claim) => side(claim, resolvable)),
  );
  const [subject, predicate] = conflict.claim_key.split("::");
  const unseen = conflict.member_count - members.length;
  return h(
    "article",
    "card conflict",
    h(
      "header",
      {},
      h(
        "div",
        {},
        h("h3", {}, subject, h("span", {}, " / ", predicate)),
        h("small", {}, `Conflict ${conflict.id} · found ${moment(conflict.detected_at)}`),
      ),
      isOpen ? badge("bad", "Open conflict", "warning") : badge("good", capitalised(conflict.state)),
    ),
    resolvable ? resolution(conflict, sides) : sides,
    unseen > 0 && h("p", "muted", `${unseen} more claims take one of these sides.`),
    conflict.resolution_reason &&
      h("p", "ruling", h("strong", {}, conflict.resolved_by ?? "Closed"), `: ${conflict.resolution_reason}`),
  );
}

/**
 * A conflict lists its members without their support.
 * @param {Api.Claim} member
 */
async function withEvidence(member) {
  return isPublic ? member : ((await recall({ action: "get", kind: "claim", id: member.id })).data.claim ?? member);
}

/**
 * @param {Api.Claim} claim
 * @param {boolean} resolvable
 */
function side(claim, resolvable) {
  const keep = h("input", {
    type: "checkbox",
    name: `keep-${claim.id}`,
    value: claim.id,
    "data-key": `keep-${claim.id}`,
    "aria-label": `Keep ${claim.actor}'s claim ${claim.id}`,
  });
  return h(
    "div",
    `side-of ${claim.state}`,
    claimBody(claim),
    h(
      "footer",
      {},
      resolvable && claim.state === "disputed" && h("label", "keep", keep, "Keep this claim"),
      !isPublic && h("a", { href: link("memory/claim", { id: claim.id }) }, "History"),
    ),
  );
}

/**
 * @param {Api.Conflict} conflict
 * @param {HTMLElement} sides
 */
function resolution(conflict, sides) {
  /** @param {Record<string, string>} values */
  async function resolve({ reason, ...kept }) {
    const keep = Object.values(kept);
    if (keep.length === 0) throw new Error("choose the claim to keep");
    // The revision makes sure that no claim which joined meanwhile is overruled unseen.
    await remember({ action: "resolve", conflict_id: conflict.id, expected_revision: conflict.revision, keep, reason });
    location.assign(link("memory/claim", { id: keep[0] }));
  }
  const reason = field(
    "Reason",
    h("input", {
      name: "reason",
      required: true,
      "data-key": `reason-${conflict.id}`,
      placeholder: "Why this one stands. It is kept with the history.",
    }),
  );
  return form("stack", resolve, sides, h("div", "inline-form", reason, h("button", "button primary", "Resolve")));
}
