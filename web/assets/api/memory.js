import { get, post, uniqueKey } from "./http.js";
import { isPublic } from "./session.js";

const HITS = 12;

/**
 * Keeps as written any number that a double would round, so that two values that conflict never look alike.
 * @param {string} _name
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepDigits(_name, value, context) {
  const rounded = typeof value === "number" && context?.source !== undefined && context.source !== String(value);
  return rounded && JSON.rawJSON ? JSON.rawJSON(String(context.source)) : value;
}

/**
 * @param {object} request
 * @returns {Promise<Api.Recall>}
 */
export function recall(request) {
  return post("/v1/recall", request, { reviver: keepDigits });
}

/** @param {object} request */
export function remember(request) {
  return post("/v1/remember", { ...request, idempotency_key: uniqueKey() });
}

/** @param {string} query */
export function search(query) {
  return recall(isPublic ? { query, limit: HITS } : { action: "search", query, limit: HITS });
}

/** @returns {Promise<Api.Episode[]>} */
export async function allEpisodes() {
  const episodes = [];
  let cursor;
  do {
    /** @type {{episodes: Api.Episode[], cursor?: string}} */
    const page = await get("/v1/episodes", { query: { cursor, limit: 1000 } });
    episodes.push(...page.episodes);
    cursor = page.cursor;
  } while (cursor);
  return episodes;
}
