// Memory: search, conflicts, a claim's history and the episodes' review queue.
import { isPublic } from "../api/session.js";
import { link } from "../app/place.js";
import { fill, h } from "../ui/dom.js";
import { loaderOf, tabs } from "../ui/parts.js";
import { claimPage } from "./claim.js";
import { conflictsPage } from "./conflicts.js";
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
 */

/** @type {Map<string, (page: Page) => Promise<Child>>} The pages that need a key. */
const PAGES = new Map([
  ["conflicts", conflictsPage],
  ["claim", claimPage],
  ["episodes", episodesPage],
]);

const MEMORY_EVENT = /^(claim|conflict|episode)\./;

/**
 * @param {Context} context
 * @returns {View}
 */
export function memoryView({ caller, isDemo, feed, signal }) {
  const [nav, body] = [h("div"), h("div", "page-body")];
  const load = loaderOf(body);
  let isLive = false;
  let refresh = async () => {};

  feed.listen(signal, (events) => {
    // A refresh would wipe out a choice or a reason that has been begun.
    const isWriting = [...body.querySelectorAll("input")].some((input) =>
      input.type === "text" ? input.value : input.checked,
    );
    if (isLive && !isWriting && events.some((event) => MEMORY_EVENT.test(event.type))) refresh();
  });

  const lede =
    "What the fleet's agents have read and claimed. When two disagree, both claims stay in view until someone decides.";
  return {
    element: h("div", "page", h("header", "page-head", h("h1", {}, "Memory"), h("p", "lede", lede), nav), body),
    show({ tab, query }) {
      const page = tab === "manual" ? manualPage : (!isPublic && PAGES.get(tab)) || searchPage;
      isLive = page !== searchPage && page !== manualPage;
      refresh = () => load(() => page({ caller, isDemo, query, refresh }));
      fill(
        nav,
        !isPublic &&
          tabs("Memory", [
            ["Search", link("memory"), page === searchPage],
            ["Conflicts", link("memory/conflicts"), page === conflictsPage],
            ["Episodes", link("memory/episodes"), page === episodesPage],
          ]),
      );
      return refresh();
    },
  };
}
