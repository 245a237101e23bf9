// Who is using the page. Keys stay in the tab's own storage, which ends with the tab.

/** The public site needs no key, and can only read. */
export const isPublic = document.documentElement.dataset.mode === "public";

const STORAGE_NAME = "fleetline.keys";

/** @returns {string[]} The keys that the tab has signed in with. The first is in use. */
export function storedKeys() {
  return JSON.parse(sessionStorage.getItem(STORAGE_NAME) ?? "[]");
}

/** @param {string[]} keys */
export function storeKeys(keys) {
  sessionStorage.setItem(STORAGE_NAME, JSON.stringify([...new Set(keys)]));
}

/**
 * Decides which controls to offer. The server decides what is allowed.
 * @param {Api.Caller | null} caller
 * @param {string} role
 */
export function may(caller, role) {
  return caller?.roles.includes(role) ?? false;
}
