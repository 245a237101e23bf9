// Shows a JSON Schema as a list of fields. Nested ones are built when opened, since schemas may be recursive.
import { h } from "../ui/dom.js";

/** @typedef {Record<string, Api.Schema>} Named */

/** @param {Api.Schema} schema */
function nameOf(schema) {
  return schema.$ref?.split("/").at(-1);
}

/**
 * @param {Api.Schema} schema
 * @returns {string}
 */
function typeOf(schema) {
  if (schema.items) return `${typeOf(schema.items)}[]`;
  return (
    nameOf(schema)?.split(".").at(-1) ??
    (schema.format === "date-time" ? "time" : [schema.type ?? "any"].flat().join(" or "))
  );
}

/**
 * @param {Api.Schema} schema
 * @param {Named} named
 * @returns {Api.Schema} The object that it is, or is a list of.
 */
function objectOf(schema, named) {
  return schema.items ? objectOf(schema.items, named) : (named[nameOf(schema) ?? ""] ?? schema);
}

/**
 * @param {string} name
 * @param {string} type
 * @param {boolean} required
 * @param {string} [description]
 */
export function fieldLine(name, type, required, description) {
  const head = h("p", {}, h("code", {}, name), h("span", "type", type), !required && h("span", "optional", "optional"));
  return h("div", "field-line", head, description && h("small", {}, description));
}

/**
 * @param {Api.Schema} schema
 * @param {Named} named
 * @returns {HTMLElement}
 */
export function fieldList(schema, named) {
  const { properties, required = [] } = objectOf(schema, named);
  if (!properties) return h("p", "muted", "JSON with no fixed fields.");
  const items = Object.entries(properties).map(([name, property]) => {
    const description = [property.description, property.enum && `One of ${property.enum.join(", ")}.`]
      .filter(Boolean)
      .join(" ");
    const line = fieldLine(name, typeOf(property), required.includes(name), description);
    if (!objectOf(property, named).properties) return h("li", {}, line);
    const nested = h("details", {}, h("summary", {}, line));
    nested.addEventListener("toggle", () => nested.append(fieldList(property, named)), { once: true });
    return h("li", {}, nested);
  });
  return h("ul", "fields", items);
}
