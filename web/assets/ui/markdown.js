// Shows stored Markdown with emphasis, code and web links. All else, HTML and images included, stays text.
import { h } from "./dom.js";

/** @import { Leaf } from "./dom.js" */

// Each span is bounded, so that no text can make matching slow.
const SPAN = new RegExp(
  [
    /`(?<code>[^`]{1,500})`/,
    /\*\*(?<strong>[^*]{1,500})\*\*/,
    /(?<![\w*])\*(?<emphasis>[^*\s][^*]{0,500})\*(?!\w)/,
    /(?<image>!)?\[(?<label>[^[\]]{1,500})\]\((?<target>[^\s()]{1,2000})\)/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);

/**
 * @param {unknown} address
 * @returns {URL | null} Null unless it is a whole http or https address.
 */
export function webUrl(address) {
  const url = typeof address === "string" && URL.canParse(address) ? new URL(address) : null;
  return url?.protocol === "https:" || url?.protocol === "http:" ? url : null;
}

/**
 * @param {URL} url
 * @param {...Leaf} children
 */
export function externalLink(url, ...children) {
  return h("a", { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" }, ...children);
}

/**
 * @param {string} text
 * @returns {Leaf[]}
 */
export function inline(text) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(SPAN)) {
    parts.push(text.slice(end, match.index), span(match));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}

/** @param {RegExpExecArray} match */
function span(match) {
  const { code, strong, emphasis, image, label, target } = match.groups ?? {};
  if (code) return h("code", {}, code);
  if (strong) return h("strong", {}, inline(strong));
  if (emphasis) return h("em", {}, inline(emphasis));
  if (image) return match[0];
  const url = webUrl(target);
  return url ? externalLink(url, ...inline(label)) : h("span", {}, inline(label));
}

/**
 * Lays a passage out as paragraphs and code blocks.
 * @param {string} text
 */
export function passage(text) {
  const parts = text.split(/^ {0,3}```.*$/m);
  // A snippet may start inside a block. Its first fence then closes that, and a blank line follows.
  const startsFenced = parts[1]?.startsWith("\n\n") ?? false;
  const blocks = parts.map((part, i) => {
    const isFenced = i % 2 === (startsFenced ? 0 : 1);
    if (!part.trim()) return [];
    return isFenced ? [h("pre", {}, part.replace(/^\n|\n$/g, ""))] : paragraphs(part);
  });
  return h("div", "prose", ...blocks);
}

/**
 * A heading, a list item and a table's row each get a paragraph of their own.
 * @param {string} text
 */
function paragraphs(text) {
  return text
    .split(/\n[ \t]*\n|\n(?=[#|]|[-*] )|(?<=^#.{0,200})\n/m)
    .map((block) => block.trim())
    .filter((block) => !/^[-|: ]*$/.test(block))
    .map((block) => {
      if (/^#{1,6} /.test(block)) return h("p", {}, h("strong", {}, inline(block.replace(/^#+ /, ""))));
      if (!block.startsWith("|")) return h("p", {}, inline(block));
      const cells = block.split("|").filter((cell) => cell.trim());
      return h("p", "cells", ...cells.map((cell) => h("span", {}, inline(cell.trim()))));
    });
}
