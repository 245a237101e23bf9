// Memory: search, the latest claims, conflicts, a claim's page and the episodes' review queue.
import { isPublic } from "../api/session.js";
import { link } from "../app/place.js";
import { assign, fill, h } from "../ui/dom.js";
import { failure, tabs } from "../ui/parts.js";
import { claimPage } from "./claim.js";
import { claimsPage } from "./claims.js";
import { conflictsPage } from "./conflicts.js";
import { Drafts } from "./drafts.js";
import { episodesPage } from "./episodes.js";
import { manualPage } from "./manual.js";
import { searchPage } from "./search.js";

/** @import { Context, View } from "../app/main.js" */
/** @import { Child } from "../ui/dom.js" */

/**
 * What each of memory's pages is given.
 * @typedef {object} Page
 * @property {Api.Caller | null} caller
 * @property {boolean} isDemo
 * @property {Record<string, string | undefined>} query
 * @property {() => Promise<void>} refresh
 * @property {Drafts} drafts
 * @property {(listener: () => void) => void} onChange Replaces the refresh that follows a change to memory.
 */

/** @type {Map<string, (page: Page) => Promise<Child>>} The pages that need a key. */
const PAGES = new Map([
  ["claims", claimsPage],
  ["conflicts", conflictsPage],
  ["claim", claimPage],
  ["episodes", episodesPage],
]);

const MEMORY_EVENT = /^(claim|conflict|episode|reasons|chunks)\./;
/** The least time between two refreshes that events cause. */
const PAUSE_MS = 500;
/** Claims expire with no event. */
const EXPIRY_CHECK_MS = 60_000;

/**
 * @param {Context} context
 * @returns {View}
 */
export function memoryView({ caller, isDemo, feed, signal }) {
  const [nav, body] = [h("div"), h("div", "page-body")];
  const drafts = new Drafts(body);
  let refresh = async () => {};
  /** @type {(() => void) | undefined} */
  let onChange;

  const refreshSoon = oneAtATime(async () => (onChange ? undefined : refresh()));
  feed.listen(signal, (events) => {
    if (events.some((event) => MEMORY_EVENT.test(event.type))) (onChange ?? refreshSoon)();
  });
  const timer = setInterval(refreshSoon, EXPIRY_CHECK_MS);
  signal.addEventListener("abort", () => clearInterval(timer));

  let latest = 0;
  /** @type {Node | undefined} */
  let drawn;
  /** @param {() => Promise<Child>} load When loads overlap, the one that began last wins. */
  async function draw(load) {
    const turn = ++latest;
    const content = h("div", {}, await load().catch(failure));
    if (turn !== latest) return;
    assign(body, { "aria-busy": false });
    // Redrawing the same would only drop a selection, or a click in progress.
    if (drawn?.isEqualNode(content)) return;
    drawn = content.cloneNode(true);
    drafts.redraw([...content.childNodes]);
  }

  const lede =
    "What the fleet's agents have read and claimed. When two disagree, both claims stay in view until someone decides.";
  const head = h(
    "header",
    "page-head",
    h("h1", {}, "Memory"),
    h("p", "lede", lede),
    isDemo &&
      !isPublic &&
      h("p", "notice", "The demo is public, so it takes no words of yours. Switch to a project of your own to write."),
    nav,
  );
  return {
    element: h("div", "page", head, body),
    show({ tab, query }) {
      const page = tab === "manual" ? manualPage : (!isPublic && PAGES.get(tab)) || searchPage;
      [onChange, drawn] = [undefined, undefined];
      refresh = () =>
        draw(() => page({ caller, isDemo, query, refresh, drafts, onChange: (given) => (onChange = given) }));
      scrollTo(0, 0);
      fill(
        nav,
        !isPublic &&
          tabs("Memory", [
            ["Search", link("memory"), page === searchPage],
            ["Claims", link("memory/claims"), page === claimsPage || page === claimPage],
            ["Conflicts", link("memory/conflicts"), page === conflictsPage],
            ["Episodes", link("memory/episodes"), page === episodesPage],
          ]),
      );
      assign(body, { "aria-busy": "true" });
      return refresh();
    },
  };
}

/**
 * Returns a function that starts some work. Calls that come while it runs lead to one more run, after a pause.
 * @param {() => Promise<void>} work
 */
function oneAtATime(work) {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await work();
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    isRunning = false;
  };
}
