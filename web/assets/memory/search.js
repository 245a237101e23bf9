import { recall, search } from "../api/memory.js";
import { isPublic } from "../api/session.js";
import { link } from "../app/place.js";
import { sha256 } from "../receipt/verify.js";
import { fill, h } from "../ui/dom.js";
import { capitalised, count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { passage } from "../ui/markdown.js";
import { action, badge, empty, failure, form, meter, section } from "../ui/parts.js";
import { conflictCard } from "./conflicts.js";
import { manualLink } from "./manual.js";
import { sourceLine } from "./source.js";

/** @import { Page } from "./view.js" */

/** Conflicts go above the results when one touches a hit of this rank or better. */
const LEADING_RANK = 3;
const CLAIM_CHUNK = /^claim:(\d+)$/;
const DEMO_QUESTIONS = [
  "What is the crosswind limit in corridor X-17?",
  "How do I back up the database?",
  "Which flight files can be read?",
];

/** @param {Page} page */
export async function searchPage(page) {
  const question = page.query.q?.trim();
  const attributes = {
    name: "q",
    type: "search",
    value: question,
    required: true,
    "data-key": "question",
    "aria-label": "Search memory",
  };
  const box = form(
    "search-box",
    async ({ q }) => (q === question ? page.refresh() : location.assign(link("memory", { q }))),
    icon("search"),
    h("input", { ...attributes, placeholder: "Ask a question, or name an identifier" }),
    h("button", { class: "button primary", "data-key": "search" }, "Search"),
  );
  return [box, question ? await search(question).then((found) => results(page, found), failure) : suggestions(page)];
}

/** @param {Page} page */
function suggestions({ isDemo }) {
  if (!isDemo) {
    const howToAdd = ["Add documents with ", h("code", {}, "fleetline ingest PATH"), "."];
    return empty("Search this project's documents and claims", !isPublic && howToAdd);
  }
  const links = DEMO_QUESTIONS.map((q) =>
    h("li", {}, h("a", { class: "row", href: link("memory", { q }) }, h("p", {}, q), icon("arrow"))),
  );
  return section(
    "Try asking",
    "The demo holds Fleetline's manual, and a few invented claims",
    h("ul", "rows suggestions", links),
  );
}

/**
 * @param {Page} page
 * @param {Api.Recall} found
 */
async function results(page, { data: { hits = [] }, conflicts, warnings, diagnostics }) {
  const disputed = new Set(conflicts.flatMap((conflict) => conflict.members.map((claim) => String(claim.id))));
  const cards = await Promise.all(hits.map((hit) => hitCard(page, hit, disputed)));
  const model = diagnostics.embedding_model?.replace(/@.*/, "");
  const conflictCards = await Promise.all(conflicts.map((conflict) => conflictCard(page, conflict)));
  const conflictsLead = diagnostics.retrieval?.conflict_matches.some(
    (match) => match.best_fused_hit_rank <= LEADING_RANK,
  );
  return [
    ...warnings.map((warning) => h("p", "notice", icon("warning"), capitalised(warning.message))),
    ...(conflictsLead ? conflictCards : []),
    cards.length > 0
      ? section(count(hits.length, "result"), model && `Embedded by ${model}`, h("ol", "hits", cards))
      : empty("Nothing matches", "No stored text is close enough to those words."),
    ...(conflictsLead ? [] : conflictCards),
  ];
}

/**
 * Marks a snippet that is not its chunk's whole text. It may come from anywhere in that, but a heading opens a chunk.
 * Without HTTPS a browser cannot hash, and any snippet may be cut.
 * @param {Api.Hit} hit
 */
async function excerptOf({ snippet, source, sha256: hash }) {
  if (isSecureContext && (await sha256(snippet)) === hash) return snippet;
  const gap = snippet.includes("```") ? "\n" : " "; // a fence must keep its line to itself
  const opensChunk = source === "markdown" && snippet.startsWith("#");
  return `${opensChunk ? "" : `…${gap}`}${snippet}${gap}…`;
}

/**
 * @param {Page} page
 * @param {Api.Hit} hit
 * @param {Set<string>} disputed The ids of claims that are in an open conflict.
 */
async function hitCard({ isDemo }, hit, disputed) {
  const claimId = CLAIM_CHUNK.exec(hit.chunk_id)?.[1];
  const shown = (/** @type {string} */ text) => (hit.source === "code" ? h("pre", {}, text) : passage(text));
  const excerpt = await excerptOf(hit);
  const [text, report] = [h("div", { tabindex: -1 }, shown(excerpt)), h("div", "report")];
  const expand = action({ class: "text-button" }, "Read all of it", report, async () => {
    const { chunk } = (await recall({ action: "get", id: hit.chunk_id })).data;
    if (!chunk) throw new Error("this passage has been removed since the search");
    fill(text, shown(chunk.text));
    text.focus({ preventScroll: true });
    expand.remove();
  });
  const origin = claimId
    ? h(
        "div",
        "source",
        h("span", "path", `Claim ${claimId}`),
        disputed.has(claimId) && badge("bad", "Disputed", "warning"),
      )
    : sourceLine(hit, isDemo ? manualLink(hit) : undefined);
  const more = claimId
    ? h("a", { href: link("memory/claim", { id: claimId }) }, "History")
    : excerpt !== hit.snippet && expand;
  return h(
    "li",
    "card hit",
    h("header", {}, origin, hit.stale && badge("wait", "Stale"), meter(hit.score, 2)),
    text,
    h("footer", {}, h("span", {}, `Score: ${ranking(hit)}`), !isPublic && more),
    report,
  );
}

/** @param {Api.Hit} hit */
function ranking({ match_features: features }) {
  return Object.entries(features)
    .filter(([, { contribution }]) => contribution >= 0.005)
    .sort(([, a], [, b]) => b.contribution - a.contribution)
    .map(([name, { contribution }]) => `${name.replaceAll("_", " ")} ${contribution.toFixed(2)}`)
    .join(" + ");
}
