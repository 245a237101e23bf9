// Where the user is. It all lives in the URL's fragment, so any server of static files can serve every view.

/**
 * @typedef {object} Place
 * @property {string} view
 * @property {string} tab
 * @property {Record<string, string | undefined>} query
 */

/** @returns {Place} */
export function currentPlace() {
  if (location.pathname === "/docs") return { view: "docs", tab: "", query: {} };
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?", 2);
  const [view, tab = ""] = path.split("/");
  return { view: view || "sky", tab, query: Object.fromEntries(new URLSearchParams(query)) };
}

/**
 * @param {string} path Such as "memory/conflicts".
 * @param {Record<string, string | number | undefined>} [query] Empty values are left out.
 */
export function link(path, query = {}) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return `/#/${path}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

/** @param {Record<string, string | undefined>} changes To the current place's query. */
export function linkHere(changes) {
  const { view, tab, query } = currentPlace();
  return link(tab ? `${view}/${tab}` : view, { ...query, ...changes });
}
