// Correcting, disputing, retracting and forgetting a claim.
import { keepDigits, remember, search } from "../api/memory.js";
import { may } from "../api/session.js";
import { link } from "../app/place.js";
import { ask } from "../ui/ask.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { verbatim } from "../ui/markdown.js";
import { field, loaderOf } from "../ui/parts.js";
import { isLive, isPrivate, keyLabel } from "./claim-parts.js";
import { inPlainWords } from "./refusals.js";

/** @import { Page } from "./view.js" */
/** @typedef {Api.Of<"memory.SimilarClaim">} Similar */

const RIVALS_SHOWN = 5;

/** @param {object} request */
const change = (request) => remember(request).catch(inPlainWords);

/**
 * @param {Page} page
 * @param {Api.Claim} claim
 * @param {Similar[]} similar
 */
export function changeButtons(page, claim, similar) {
  // The demo is public, so nothing is typed into it.
  const writes = may(page.caller, "write") && !page.isDemo;
  const mayChange = writes && (claim.actor === page.caller?.agent || may(page.caller, "review"));
  const repeats = similar.filter((other) => other.same);
  /** @type {[string, boolean, () => void][]} */
  const changes = [
    ["Correct", mayChange && isLive(claim), () => correct(claim)],
    ["Dispute", writes && isLive(claim), () => dispute(claim, similar)],
    ["Retract", mayChange && isLive(claim), () => retract(page, claim, repeats)],
    ["Forget", mayChange && claim.state !== "forgotten", () => forget(page, claim, repeats)],
  ];
  return h(
    "div",
    "actions",
    changes.map(
      ([label, isOffered, onclick]) =>
        isOffered && h("button", { type: "button", class: "button", "data-key": label, onclick }, label),
    ),
  );
}

/**
 * @param {string} placeholder
 * @param {boolean} [required]
 */
function reasonField(placeholder, required = true) {
  return field(required ? "Reason" : "Reason (optional)", h("input", { name: "reason", required, placeholder }));
}

/** @param {Api.Claim} claim */
function correct(claim) {
  const isText = typeof claim.value === "string";
  const written = isText ? String(claim.value) : claim.value === null ? "" : JSON.stringify(claim.value);
  const value = h("input", { name: "value", value: written });
  const [from, to] = [claim.valid_from, claim.valid_to].map((at) =>
    h("input", { type: "datetime-local", step: 1, value: at?.slice(0, 19) }),
  );
  // A field cannot hold every value exactly, so one that is left alone sends what was stored.
  const shown = new Map([value, from, to].map((input) => [input, input.value]));
  const isEdited = (/** @type {HTMLInputElement} */ input) => input.value !== shown.get(input);
  /** @type {(input: HTMLInputElement, stored: string | null) => unknown} */
  const time = (input, stored) => (isEdited(input) ? input.value && new Date(`${input.value}Z`) : stored) || undefined;
  const citations = claim.support.filter((support) => support.state !== "stale").map(citation);

  let hasAsked = false;
  /** @param {Record<string, string>} values */
  async function submit({ text, reason, value: typed, evidence }) {
    // Conflicts go by the value, so one that is left behind would have the claim say two things.
    if (!hasAsked && !isEdited(value) && states(claim.text, written) && !states(text, written)) {
      hasAsked = true;
      throw new Error(
        `the value is still ${written}, which the text no longer says. Change it, or save again to keep it.`,
      );
    }
    const { data } = await change({
      action: "supersede",
      id: claim.id,
      text,
      reason,
      value: isEdited(value) ? parseValue(typed, isText) : claim.value,
      polarity: claim.polarity,
      confidence: claim.confidence,
      valid_from: time(from, claim.valid_from),
      valid_to: time(to, claim.valid_to),
      support: evidence ? citations : [],
    });
    const id = data.claim?.id;
    for (const relation of claim.relations) await change({ action: "relate", id, ...relation });
    location.assign(link("memory/claim", { id }));
  }
  const keepEvidence = h("input", { type: "checkbox", name: "evidence", checked: true });
  ask(
    "Correct this claim",
    [
      h("p", "muted", "Your version takes its place. This one stays in the history."),
      field("Claim", h("textarea", { name: "text", required: true, rows: 4 }, claim.text)),
      (written || (claim.subject && claim.predicate)) &&
        field(claim.polarity < 0 ? "Value that it denies" : "Value", value, keyLabel(claim)),
      h("div", "field-grid", field("Valid from (UTC)", from), field("Valid until (UTC)", to)),
      citations.length > 0 && h("label", "keep", keepEvidence, "Keep the evidence that has not changed"),
      reasonField("What was wrong", false),
    ],
    "Save the correction",
    submit,
  );
}

/**
 * @param {string} text
 * @param {string} value Whether the text has it as whole words.
 */
function states(text, value) {
  const spaced = (/** @type {string} */ some) =>
    ` ${some
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join(" ")} `;
  return value !== "" && spaced(text).includes(spaced(value));
}

/**
 * @param {string} typed
 * @param {boolean} isText Text stays text, even if it looks like a number.
 */
function parseValue(typed, isText) {
  if (!typed) return null;
  try {
    return isText ? typed : JSON.parse(typed, keepDigits);
  } catch {
    return typed;
  }
}

/** @param {Api.Support} support */
function citation(support) {
  const { source_config_id, source, source_id, chunk_id } = support.moved_to ?? support;
  const { excerpt, relation } = support;
  const content_sha256 = support.moved_to?.sha256 ?? support.content_sha256;
  return { source_config_id, source, source_id, chunk_id, content_sha256, excerpt, relation };
}

/**
 * @param {Api.Claim} claim
 * @param {Similar[]} similar
 */
function dispute(claim, similar) {
  const own = h("input", { type: "radio", name: "rival", value: "", checked: true });
  const text = h("textarea", { name: "text", rows: 3, "aria-label": "What is right", oninput: () => own.click() });
  const options = (/** @type {Api.Claim[]} */ claims) =>
    claims.map((other) =>
      h(
        "label",
        "rival",
        h("input", { type: "radio", name: "rival", value: other.id }),
        h("div", {}, verbatim(other.text), h("small", {}, other.actor, isPrivate(other) && " · private")),
      ),
    );
  const rivals = h("div", "stack", options(similar.filter((other) => !other.same)));
  const load = loaderOf(rivals);
  const finder = h("input", { type: "search", placeholder: "Type some words, and press Enter" });
  finder.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    if (!finder.value.trim()) return;
    load(async () => {
      const { hits = [] } = (await search(finder.value, { kind: "claim", limit: RIVALS_SHOWN })).data;
      const found = hits.flatMap((hit) => (hit.claim && hit.claim.id !== claim.id ? [hit.claim] : []));
      return found.length > 0 ? options(found) : h("p", "muted", "No other claim matches.");
    });
  });

  /** @type {Map<string, number | undefined>} Trying again must not store the same words twice. */
  const recorded = new Map();
  /** @param {Record<string, string>} values */
  async function submit({ rival, text, reason }) {
    if (!rival && !text) throw new Error("say what is right, or choose a claim that does");
    if (!rival && !recorded.has(text)) {
      const scope = { privacy_tier: claim.privacy_tier };
      recorded.set(text, (await change({ action: "record", kind: claim.kind, text, scope })).data.claim?.id);
    }
    const { data } = await change({ action: "dispute", id: claim.id, to: rival || recorded.get(text), reason });
    location.assign(link("memory/conflicts", { id: data.conflict?.id }));
  }
  ask(
    "Dispute this claim",
    [
      h("p", "muted", "Agents will see both sides until a reviewer decides."),
      h("div", "field", h("label", "keep", own, "Say what is right"), text),
      field("Or choose a claim that says it", finder),
      rivals,
      reasonField("Why both cannot hold"),
    ],
    "Open a dispute",
    submit,
  );
}

/** @param {Similar[]} repeats */
function repeatNotice(repeats) {
  return repeats.map(({ id, actor }) => {
    const other = h("a", { href: link("memory/claim", { id }) }, `A claim by ${actor}`);
    return h(
      "p",
      "notice",
      icon("warning"),
      h("span", {}, other, " says the same. It will stay, as will any other repeat."),
    );
  });
}

/**
 * @param {Page} page
 * @param {Api.Claim} claim
 * @param {Similar[]} repeats
 */
function retract(page, { id }, repeats) {
  ask(
    "Retract this claim",
    [
      h("p", "muted", "Agents will no longer be told it. It stays in the history."),
      repeatNotice(repeats),
      reasonField("Why it no longer holds"),
    ],
    "Retract it",
    ({ reason }) => change({ action: "retract", id, reason }).then(page.refresh),
  );
}

/**
 * @param {Page} page
 * @param {Api.Claim} claim
 * @param {Similar[]} repeats
 */
function forget(page, { id, superseded_by: later }, repeats) {
  ask(
    "Forget this claim",
    [
      h("p", {}, "This erases its text, value and evidence, and cannot be undone."),
      h(
        "p",
        "muted",
        may(page.caller, "review") ? "The versions that it replaced go too. " : "Your own earlier versions go too. ",
        later && "The version that replaced it stays. ",
        "So that others can see that it existed, its subject, author and dates are kept.",
      ),
      repeatNotice(repeats),
      reasonField("Why, without repeating what it said"),
    ],
    "Erase it for good",
    ({ reason }) => change({ action: "forget", id, reason }).then(page.refresh),
  );
}
