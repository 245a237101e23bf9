// The sky: the stage, with the decision beside it and the regions and events below.
import { linkHere } from "../app/place.js";
import { composeScene } from "../scene/scene.js";
import { Stage } from "../scene/stage.js";
import { fill, h } from "../ui/dom.js";
import { failure, tabs } from "../ui/parts.js";
import { decision } from "./decision.js";
import { eventList } from "./events.js";
import { headline, legend } from "./headline.js";
import { inventory, zoneDetail } from "./inventory.js";
import { regionList } from "./regions.js";
import { SkyReader } from "./snapshot.js";

/** @import { Context, View } from "../app/main.js" */
/** @import { Snapshot } from "./snapshot.js" */

/**
 * What the sky's panels are given.
 * @typedef {object} Panel
 * @property {Snapshot} sky
 * @property {Api.Caller | null} caller Null where nothing may be changed: in public, and in the past.
 * @property {Element} report Where a failure is shown.
 * @property {(write: () => Promise<unknown>) => Promise<void>} change Makes a write, then shows its result.
 * @property {Pick<Stage, "replay" | "autoplay">} stage
 */

const SKY_EVENT = /^(route|zone|corridor|broker|demo|rulebook)\./;
/** A busy fleet's events are gathered for this long before the sky is read again. */
const GATHER_MS = 250;

/**
 * @param {Context} context
 * @returns {View}
 */
export function skyView({ caller, feed, signal }) {
  const reader = new SkyReader(feed, signal);
  const stage = new Stage(signal, (route) => location.assign(linkHere({ route, zone: undefined, panel: undefined })));
  const [top, regions, events, report] = [
    h("div", "headline"),
    h("div", "regions"),
    h("div", "events"),
    h("div", "report"),
  ];
  const [sideTabs, sideBody] = [h("div", "side-tabs"), h("div", "side-body")];
  const element = h(
    "div",
    "sky",
    h("div", "theatre", h("div", "overlay", top, report), stage.element, legend(), stage.timelineElement),
    h("aside", { class: "side", "aria-label": "Details" }, sideTabs, sideBody),
    h("div", "strip", regions, events),
  );

  /** @type {Record<string, string | undefined>} */
  let query = {};
  /** @type {string | undefined} */
  let shownSubject;
  /** @type {Map<string, string>} The vehicle of each route that has been seen, to name events by. */
  const vehicles = new Map();
  let latestRead = 0;
  let writing = false;
  let gathering = false;

  async function refresh() {
    const turn = ++latestRead;
    try {
      const sky = await reader.read(query);
      if (turn === latestRead && !signal.aborted) render(sky);
    } catch (error) {
      if (turn === latestRead) fill(report, failure(error));
    }
  }

  /** @type {Panel["change"]} */
  async function change(write) {
    writing = true;
    try {
      await write();
    } finally {
      writing = false;
      await refresh();
    }
  }

  /** @param {Snapshot} sky */
  function render(sky) {
    const { world, routes, zone, standingOf } = sky;
    const subject = sky.race?.yielded ?? zone?.id ?? routes[0]?.route_id;
    const separationM = sky.policy.horizontal_separation_m;
    stage.show(
      composeScene({ world, routes, layers: zone?.layers ?? [], standingOf, separationM }),
      subject !== shownSubject,
    );
    shownSubject = subject;

    /** @type {Panel} */
    const panel = { sky, caller: query.as_of ? null : caller, report, change, stage };
    const listed = query.panel === "list" || subject === undefined;
    fill(top, headline(panel, query));
    const total = h("span", "count", world.routes.length + world.zones.length + world.corridors.length);
    /** @type {Parameters<typeof tabs>[1]} */
    const links = [[["In the sky", total], linkHere({ panel: "list" }), listed]];
    if (subject !== undefined) links.unshift([zone ? "Zone" : "Decision", linkHere({ panel: undefined }), !listed]);
    fill(sideTabs, tabs("Details", links));
    fill(sideBody, listed ? inventory(sky) : zone ? zoneDetail(zone) : decision(panel));
    fill(regions, regionList(panel));
    for (const route of [...world.routes, ...routes]) vehicles.set(route.route_id, route.vehicle.id);
    showEvents();
  }

  function showEvents() {
    fill(events, eventList(feed.recent, vehicles));
  }

  feed.listen(signal, (arrived) => {
    showEvents();
    if (gathering || !arrived.some((event) => SKY_EVENT.test(event.type))) return;
    gathering = true;
    setTimeout(() => {
      gathering = false;
      // A write of this page's own reads the sky when it ends, so its halfway states are not shown.
      if (!writing && !signal.aborted) refresh();
    }, GATHER_MS);
  });

  return {
    element,
    show(place) {
      query = place.query;
      fill(report);
      return refresh();
    },
  };
}
