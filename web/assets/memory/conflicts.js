// Claims that disagree, side by side with their evidence.
import { getClaim, isId, recall, remember } from "../api/memory.js";
import { isPublic, may } from "../api/session.js";
import { link, linkHere } from "../app/place.js";
import { ask } from "../ui/ask.js";
import { h } from "../ui/dom.js";
import { count, moment } from "../ui/format.js";
import { verbatim } from "../ui/markdown.js";
import { badge, empty, form, section } from "../ui/parts.js";
import { claimBody, isPrivate, privateBadge } from "./claim-parts.js";
import { arrivalNotice } from "./drafts.js";
import { inPlainWords, isOutdated } from "./refusals.js";
import { rulingReason } from "./ruling.js";

/** @import { Page } from "./view.js" */

const PAGE_SIZE = 10;
const DRAFT = "conflict-";
/** @type {Record<string, string | undefined>} How a conflict ended, if nobody ruled. */
const ENDINGS = {
  claims_agree: "The claims that are left agree.",
  claims_expired: "One side has expired.",
};

/** @param {Page} page */
export async function conflictsPage(page) {
  const { id, all, cursor } = page.query;
  if (id) {
    const conflict = await getConflict(id);
    if (!conflict) return empty("There is no such conflict", "It may belong to another project.");
    const back = h("a", { href: link("memory/conflicts") }, "All open conflicts");
    return section("Conflict", back, await conflictCard(conflict, page));
  }
  const { data } = await recall({ action: "conflicts", include_resolved: Boolean(all), limit: PAGE_SIZE, cursor });
  const listed = data.conflicts ?? [];
  // One that is being decided stays in view, though newer ones push it off the page or someone else ends it.
  const missing = page.drafts.begun(DRAFT).filter((begun) => !listed.some((each) => String(each.id) === begun));
  const conflicts = [...(await Promise.all(missing.map(getConflict))), ...listed].filter((each) => each != null);
  const cards = await Promise.all(conflicts.map((conflict) => conflictCard(conflict, page)));
  return section(
    all ? "All conflicts" : "Open conflicts",
    h("a", { href: link("memory/conflicts", { all: all ? "" : "1" }) }, all ? "Only open ones" : "Include closed ones"),
    cards.length > 0
      ? h("div", "stack", cards)
      : empty("Nobody disagrees", "A conflict opens when two claims give one thing different values, or are disputed."),
    data.cursor && h("a", { class: "button older", href: linkHere({ cursor: data.cursor }) }, "Older conflicts"),
  );
}

/** @param {string} id */
async function getConflict(id) {
  return isId(id) ? (await recall({ action: "get", kind: "conflict", id })).data.conflict : undefined;
}

/**
 * @param {Api.Conflict} conflict
 * @param {Page} [page] Without one, the card only shows the conflict, and leads to where it is resolved.
 */
export async function conflictCard(conflict, page) {
  // A conflict lists its members without their support.
  const members = isPublic
    ? conflict.members
    : await Promise.all(conflict.members.map(async (member) => (await getClaim(member.id)) ?? member));
  const isOpen = conflict.state === "open" && !conflict.replaced_by;
  const [subject, predicate] = [conflict.subject, conflict.predicates[0]];
  const unseen = conflict.member_count - members.length;
  const opened = conflict.disputed_by ? `Disputed by ${conflict.disputed_by},` : "Found";
  const address = link("memory/conflicts", { id: conflict.replaced_by ?? conflict.id });
  return h(
    "article",
    { class: "card conflict", "data-revision": conflict.revision },
    h(
      "header",
      {},
      h(
        "div",
        {},
        predicate ? h("h3", {}, subject, h("span", {}, " / ", predicate)) : h("h3", {}, "A dispute"),
        h("small", {}, `${opened} ${moment(conflict.detected_at)}`),
      ),
      h(
        "span",
        "badges",
        conflict.private_to && privateBadge(),
        isOpen ? badge("bad", "Open conflict", "warning") : badge("good", "Closed"),
      ),
    ),
    conflict.dispute_reason && h("div", "muted", verbatim(conflict.dispute_reason)),
    conflict.private_to &&
      h("p", "muted", "Only you can see this conflict, because it holds a private claim of yours."),
    page && isOpen && mayResolve(page, conflict)
      ? resolution(page, conflict, members)
      : h(
          "div",
          "sides",
          members.map((claim) => side(claim)),
        ),
    unseen > 0 && h("p", "muted", `Not shown: ${count(unseen, "older claim")}.`),
    !isOpen && ending(conflict),
    page && !isOpen && lateNotice(page, conflict),
    !isPublic && (conflict.replaced_by || (isOpen && !page)) && h("a", { href: address }, "Go to the conflict"),
  );
}

/** @param {Api.Conflict} conflict */
function ending({ resolution_kind: kind, resolved_by: by, resolution_reason: reason, resolved_at: at }) {
  const how = kind === "reviewed" ? `Resolved by ${by}` : (ENDINGS[kind ?? ""] ?? "Judged again, under new rules.");
  return h("div", "ruling", h("strong", {}, how), reason && verbatim(reason), at && h("small", {}, moment(at)));
}

/**
 * @param {Page} page
 * @param {Api.Conflict} conflict
 */
function lateNotice({ drafts, refresh }, { id }) {
  if (!drafts.begun(DRAFT).includes(String(id))) return null;
  const onclick = () => {
    drafts.discard(DRAFT + id);
    refresh();
  };
  return h(
    "p",
    { class: "notice arrival", role: "status" },
    h("span", {}, "This ended while you were writing, so your decision was not sent."),
    h("button", { type: "button", class: "button small", onclick }, "Dismiss"),
  );
}

/**
 * Without the review role, someone may still give up a private claim, or withdraw a dispute of their own.
 * @param {Page} page
 * @param {Api.Conflict} conflict
 */
function mayResolve({ caller }, conflict) {
  const isOwn = conflict.private_to || conflict.disputed_by === caller?.agent;
  return may(caller, "review") || (may(caller, "write") && isOwn);
}

/**
 * @param {Api.Claim} claim
 * @param {HTMLElement} [choice]
 * @param {boolean} [isNew]
 */
function side(claim, choice, isNew) {
  return h(
    "div",
    `side-of ${claim.state}`,
    claimBody(claim),
    h(
      "footer",
      {},
      choice,
      isNew && badge("wait", "Just arrived"),
      !isPublic && h("a", { href: link("memory/claim", { id: claim.id }) }, "Details"),
    ),
  );
}

/**
 * @param {Page} page
 * @param {Api.Conflict} conflict
 * @param {Api.Claim[]} members
 */
function resolution(page, conflict, members) {
  const { drafts, caller } = page;
  const [key, ids] = [DRAFT + conflict.id, members.map((claim) => claim.id)];
  const arrivals = drafts.arrivals(key, ids);
  // Only a reviewer may overrule a claim that the team sees.
  const mustKeep = (/** @type {Api.Claim} */ claim) => !may(caller, "review") && !isPrivate(claim);

  /** @type {(keep: number[], reason: string) => Promise<void>} */
  async function send(keep, reason) {
    try {
      // The revision makes sure that no claim which joined meanwhile is overruled unseen.
      await remember({
        action: "resolve",
        conflict_id: conflict.id,
        expected_revision: conflict.revision,
        keep,
        reason,
      });
    } catch (error) {
      if (isOutdated(error)) await page.refresh();
      inPlainWords(error);
    }
    drafts.discard(key);
    await page.refresh();
  }
  /** @param {Record<string, string>} values */
  async function resolve({ reason, ...ticked }) {
    const kept = members.filter((claim) => mustKeep(claim) || ticked[`keep-${claim.id}`]);
    const keep = kept.map((claim) => claim.id);
    if (keep.length === 0) throw new Error("choose the claim to keep");
    if (!conflict.private_to || kept.some((claim) => !isPrivate(claim))) return send(keep, reason);
    const theirs = members.filter((claim) => !isPrivate(claim)).length > 1 ? "team's claims" : "team's claim";
    const effect = `The ${theirs} will be retracted for everyone. They will see neither your claim nor your reason.`;
    ask(`Overrule the ${theirs}?`, h("p", {}, effect), `Retract the ${theirs}`, () => send(keep, reason));
  }

  const choice = (/** @type {Api.Claim} */ claim) => {
    if (mustKeep(claim)) return h("span", {}, "Stays, unless a reviewer rules otherwise");
    const name = `keep-${claim.id}`;
    const box = h("input", { type: "checkbox", name, "data-key": `${key}-${name}` });
    return h("label", "keep", box, "Keep this claim");
  };
  const isWithdrawal = members.every(mustKeep);
  const effect = `The rest are retracted, unless they say the same.${conflict.disputed_by ? " Keep all if they do not disagree." : ""}`;
  const element = form(
    "stack",
    resolve,
    h(
      "div",
      "sides",
      members.map((claim) => side(claim, choice(claim), arrivals.includes(claim.id))),
    ),
    arrivalNotice(arrivals, "Another claim"),
    h(
      "div",
      "inline-form",
      rulingReason(page, key, "Why. It is kept with the history."),
      h("button", { class: "button primary", "data-key": key }, isWithdrawal ? "Withdraw the dispute" : "Resolve"),
    ),
    !isWithdrawal && h("small", {}, effect),
  );
  return drafts.attach(key, ids, element);
}
