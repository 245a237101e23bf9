// Reads all that the sky shows, for one place.
import { get } from "../api/http.js";
import { isPublic } from "../api/session.js";
import { timeSpan } from "../scene/flights.js";

/** @import { Feed } from "../api/feed.js" */

/** @typedef {"blocked" | "planned" | "pending" | "confirmed" | "ended"} Standing */

/**
 * @typedef {object} Snapshot
 * @property {Api.Scenario} scenario
 * @property {Api.Policy} policy
 * @property {Api.Regions} regions
 * @property {Api.World} world
 * @property {Api.Race | null} race Set when the race is the subject.
 * @property {Api.Zone | undefined} zone Set when a zone is the subject.
 * @property {Api.Route[]} routes The subject's flight, then those that it had to do with.
 * @property {(route: Api.Route) => Standing} standingOf
 */

const WORLD_LIMIT = 1000;

/**
 * @param {string | number} [asOf]
 * @returns {Promise<Api.World>}
 */
function readWorld(asOf) {
  return get("/v1/world", { query: { as_of: asOf, limit: WORLD_LIMIT } });
}

export class SkyReader {
  /** @type {Set<string | undefined>} The receipts that the feed is known to have seen. */
  #confirmed = new Set();
  #feed;

  /**
   * @param {Feed} feed
   * @param {AbortSignal} signal
   */
  constructor(feed, signal) {
    this.#feed = feed;
    feed.listen(signal, (events) => {
      for (const { facts } of events) this.#confirmed.add(facts?.receipt_id);
    });
  }

  /**
   * @param {Record<string, string | undefined>} query
   * @returns {Promise<Snapshot>}
   */
  async read(query) {
    /** @type {[Api.Scenario, {policy: Api.Policy}, Api.Regions]} */
    const [scenario, { policy }, regions] = await Promise.all([
      get("/v1/scenario"),
      get("/v1/policy"),
      get("/v1/regions"),
    ]);
    // The public site replays the last race, whatever has become of its flights since.
    const world = await readWorld(query.as_of ?? (isPublic ? scenario.last_race?.receipt_id : undefined));
    const race = query.route || query.zone || query.as_of ? null : scenario.last_race;
    const chosenZone = world.zones.find((zone) => zone.id === query.zone);
    const routes = chosenZone ? [] : await featuredRoutes(world, race, query.route);
    const zone = chosenZone ?? (routes.length === 0 ? world.zones[0] : undefined);
    await this.#learnConfirmed(world);
    return { scenario, policy, regions, world, race, zone, routes, standingOf: (route) => this.#standingOf(route) };
  }

  /**
   * A world rebuilt at a ledger position holds only what the feed has sealed.
   * @param {Api.World} world
   */
  async #learnConfirmed(world) {
    if (world.routes.every((route) => this.#confirmed.has(route.receipt_id)) || this.#feed.position === 0) return;
    const sealed = world.position === undefined ? await readWorld(this.#feed.position) : world;
    for (const route of sealed.routes) this.#confirmed.add(route.receipt_id);
  }

  /**
   * @param {Api.Route} route
   * @returns {Standing}
   */
  #standingOf(route) {
    if (route.state === "planned") return route.verdict === "blocked" ? "blocked" : "planned";
    if (route.state !== "committed" && route.state !== "active") return "ended";
    return this.#confirmed.has(route.receipt_id) ? "confirmed" : "pending";
  }
}

/**
 * @param {Api.World} world
 * @param {Api.Race | null} race
 * @param {string} [routeId]
 * @returns {Promise<Api.Route[]>}
 */
async function featuredRoutes(world, race, routeId) {
  /** @type {(id: string) => Promise<Api.Route>} */
  const find = async (id) =>
    world.routes.find((route) => route.route_id === id) ?? get(`/v1/routes/${encodeURIComponent(id)}`);
  if (race) {
    const racers = await Promise.all(race.racers.map((racer) => find(racer.route.route_id)));
    return racers.sort((a, b) => Number(b.vehicle.id === race.yielded) - Number(a.vehicle.id === race.yielded));
  }
  const main = routeId ? await find(routeId) : byDeparture(world.routes)[0];
  if (!main) return [];
  return [
    main,
    ...world.routes.filter((route) => main.overlaps.some((overlap) => overlap.route_id === route.route_id)),
  ];
}

/** @param {Api.Route[]} routes */
export function byDeparture(routes) {
  const departures = routes.map((route) => ({ route, startMs: timeSpan(route).startMs }));
  return departures.sort((a, b) => a.startMs - b.startMs).map(({ route }) => route);
}
