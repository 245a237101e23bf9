// What the stage is showing, in words, and the controls of the race.
import { post } from "../api/http.js";
import { isPublic, may } from "../api/session.js";
import { link } from "../app/place.js";
import { chooseFile } from "../files/intake.js";
import { timeSpan } from "../scene/flights.js";
import { h, svg } from "../ui/dom.js";
import { capitalised, count, moment, words } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { action } from "../ui/parts.js";

/** @import { Panel } from "./view.js" */

/**
 * @param {Panel} panel
 * @param {Record<string, string | undefined>} query
 */
export function headline(panel, query) {
  const { sky, caller } = panel;
  const isAway = Boolean(query.route || query.zone || query.as_of);
  const showsRace = sky.scenario.playable && !isAway;
  const [title, summary] = showsRace ? [sky.scenario.title, sky.scenario.summary] : describe(panel);
  const back = query.as_of ? "Back to now" : sky.scenario.playable && "Back to the race";
  return [
    query.as_of && h("p", "past", icon("clock"), `The world as it was on ${moment(sky.world.as_of)}`),
    h("h1", {}, title),
    h("p", "lede", summary),
    h(
      "div",
      "actions",
      showsRace && raceControls(panel),
      isAway && back && h("a", { class: "button", href: link("sky") }, back),
      (may(caller, "fly") || may(caller, "admin")) &&
        h(
          "button",
          { type: "button", class: "button quiet", "data-key": "file", onclick: chooseFile },
          icon("upload"),
          "Open a file",
        ),
    ),
  ];
}

/**
 * @param {Panel} panel
 * @returns {[title: string, summary: string]}
 */
function describe({ sky: { routes, zone }, caller }) {
  if (zone) return [zone.name ?? zone.identifier, `${words(zone.restriction)} · ${count(zone.layers.length, "layer")}`];
  if (routes.length === 0) {
    const invitation = may(caller, "fly") ? " Drop a mission or geozone file anywhere on this page." : "";
    return ["A clear sky", `Nothing is booked.${invitation}`];
  }
  const [route] = routes;
  return [route.label ?? route.vehicle.id, `${capitalised(route.state)} · departs ${moment(timeSpan(route).startMs)}`];
}

/** @param {Panel} panel */
function raceControls({ sky, caller, report, change, stage }) {
  if (isPublic) {
    const attributes = { type: "button", class: "button primary", "data-key": "race", onclick: () => stage.replay() };
    return sky.race && [h("button", attributes, icon("play"), "Replay the committed race")];
  }
  if (!may(caller, "admin")) return null;
  const usesMemory = sky.race?.use_memory ?? true;
  /** @param {boolean} useMemory */
  const race = (useMemory) => async () => {
    await change(() => post("/v1/demo/race", { use_memory: useMemory }));
    stage.autoplay();
  };
  const toggle = { class: "switch", role: "switch", "aria-checked": String(usesMemory), "data-key": "memory" };
  return [
    action({ class: "button primary", "data-key": "race" }, "Commit both futures", report, race(usesMemory)),
    action({ ...toggle, title: "Runs the race again" }, [h("span", "knob"), "Memory"], report, race(!usesMemory)),
  ];
}

export function legend() {
  /** @type {(kind: string, text: string) => HTMLElement} */
  const entry = (kind, text) => {
    const sample = svg(
      "svg",
      { class: kind, viewBox: "0 0 24 10", "aria-hidden": "true" },
      svg("path", { d: "M1 5h22" }),
    );
    return h("li", {}, sample, text);
  };
  return h(
    "ul",
    { class: "legend", "aria-label": "Legend" },
    entry("confirmed", "Confirmed by the feed"),
    entry("pending", "Not confirmed"),
    entry("filed", "As filed, unsafe"),
  );
}
