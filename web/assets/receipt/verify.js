// Checks a receipt with the browser's own cryptography, trusting the server only for its public keys.

/** @typedef {{holds: true, keyId: string} | {holds: false, cause: string} | {holds: null, cause: string}} Finding */

const utf8 = new TextEncoder();

/**
 * RFC 8785 is JSON.stringify with the members in order.
 * @param {unknown} value
 * @returns {string}
 */
function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const members = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${members.map(([name, member]) => `${JSON.stringify(name)}:${canonical(member)}`).join(",")}}`;
}

/** @param {string} text */
export async function sha256(text) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", utf8.encode(text)));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {string} base64url */
function bytesOf(base64url) {
  return Uint8Array.from(atob(base64url.replaceAll("-", "+").replaceAll("_", "/")), (char) => char.charCodeAt(0));
}

/** @param {string} base64url */
function jsonOf(base64url) {
  return JSON.parse(new TextDecoder().decode(bytesOf(base64url)));
}

/**
 * @param {Api.SignedReceipt} signed
 * @param {Api.KeySet} keySet
 * @returns {Promise<Finding>} `holds` is null where this browser cannot tell.
 */
export async function verify(signed, keySet) {
  if (!isSecureContext) return { holds: null, cause: "Browsers verify signatures only over HTTPS or on localhost." };
  try {
    return await check(signed, keySet);
  } catch (error) {
    if (error instanceof DOMException && error.name === "NotSupportedError") {
      return { holds: null, cause: "This browser has no Ed25519." };
    }
    return { holds: false, cause: "The token is malformed." };
  }
}

/**
 * @param {Api.SignedReceipt} signed
 * @param {Api.KeySet} keySet
 * @returns {Promise<Finding>}
 */
async function check({ receipt, content_hash: contentHash, token }, keySet) {
  const [header, payload, signature] = token.split(".");
  const { alg, kid } = jsonOf(header);
  const published = keySet.keys.find((key) => key.kid === kid && key.purpose === "receipt");
  if (alg !== "EdDSA" || !published) return { holds: false, cause: "No published receipt key signed the token." };

  const key = await crypto.subtle.importKey("raw", bytesOf(published.x), "Ed25519", false, ["verify"]);
  if (!(await crypto.subtle.verify("Ed25519", key, bytesOf(signature), utf8.encode(`${header}.${payload}`)))) {
    return { holds: false, cause: "The token's signature does not match its key." };
  }
  const hash = await sha256(canonical(receipt));
  if (hash !== contentHash || hash !== jsonOf(payload).receipt_sha256) {
    return { holds: false, cause: "The receipt is not the one that was signed." };
  }
  return { holds: true, keyId: kid };
}
