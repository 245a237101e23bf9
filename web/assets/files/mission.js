// The forms that turn a mission file into a plan.
import { post } from "../api/http.js";
import { link } from "../app/place.js";
import { h } from "../ui/dom.js";
import { capitalised } from "../ui/format.js";
import { field, form } from "../ui/parts.js";

/** @import { Upload } from "./intake.js" */

/** @type {Record<string, string | undefined>} */
const OPTION_LABELS = {
  depart: "Departure",
  speed: "Speed, m/s",
  alt: "Height, m",
  altitude_reference: "Height datum",
  home_alt: "Take-off height above sea level, m",
  ground_alt: "Ground height, m",
  name: "Route",
};

/**
 * Asks for what a file does not say.
 * @param {Api.Need[]} needs
 * @param {(answers: Record<string, string>) => Promise<unknown>} submit
 */
export function needsForm(needs, submit) {
  const fields = needs.map(({ option, cause, choices }) => {
    const attributes = { name: option, required: true };
    // Nothing is chosen beforehand: a wrong datum moves a flight by tens of metres.
    const control = choices
      ? h(
          "select",
          attributes,
          ["", ...choices].map((choice) => h("option", {}, choice)),
        )
      : h("input", attributes);
    return field(OPTION_LABELS[option] ?? option, control, capitalised(cause));
  });
  const intro = h("p", "muted", "This file does not say all that is needed to place it safely.");
  return form("stack", submit, intro, fields, h("button", "button primary", "Continue"));
}

/**
 * @param {Upload} upload
 * @param {Api.MissionFile} reading
 */
export function missionForm({ file, options, finish }, { format, name, notes, request }) {
  /** @param {Record<string, string>} values */
  async function plan(values) {
    /** @type {Api.MissionFile} */
    const timed = await post("/v1/files/read", file, { query: { ...options, depart: values.depart } });
    /** @type {Api.Route} */
    const route = await post("/v1/routes/plan", {
      ...timed.request,
      label: timed.request.label ?? name ?? file.name,
      region: values.region,
      vehicle: {
        ...timed.request.vehicle,
        id: values.vehicle,
        class: values.class,
        battery_pct: values.battery ? Number(values.battery) : undefined,
      },
    });
    finish(link("sky", { route: route.route_id }));
  }

  /** @type {(name: string, value: string) => HTMLElement} */
  const text = (name, value) => h("input", { name, value, required: true });
  const battery = h("input", {
    name: "battery",
    type: "number",
    min: 0,
    max: 100,
    step: "any",
    value: request.vehicle.battery_pct,
  });
  return form(
    "stack",
    plan,
    readingNotes(format, notes),
    field(
      "Departure",
      h("input", { name: "depart", value: options.depart, placeholder: "As read above" }),
      "now, a delay such as 10m, or a time such as 2027-01-05T10:00:00Z",
    ),
    h(
      "div",
      "field-grid",
      field("Vehicle", text("vehicle", request.vehicle.id)),
      field("Class", text("class", request.vehicle.class)),
      field("Region", text("region", request.region)),
      field("Battery, % (optional)", battery),
    ),
    h("div", "actions", h("button", "button primary", "Plan it"), h("small", {}, "Planning reserves nothing.")),
  );
}

/**
 * @param {string} format
 * @param {string[]} notes What the reader assumed or left out.
 */
export function readingNotes(format, notes) {
  const items = notes.map((note) => h("li", {}, capitalised(note)));
  return h("div", "reading", h("p", {}, "Read as ", h("strong", {}, format)), items.length > 0 && h("ul", {}, items));
}
