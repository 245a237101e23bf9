// Lays out what is around the subject of the view: one neighbourhood, and one stretch of time.
import { svg } from "../ui/dom.js";
import { featured, firstTrouble, timeSpan, traffic, troubleMark } from "./flights.js";
import { group, pin, solid } from "./shapes.js";
import { between, boundsOf, Frame, layerOf, roundDown } from "./space.js";

/** @import { Shape } from "./shapes.js" */
/** @import { Fix, Point } from "./space.js" */

/**
 * @typedef {object} Subject
 * @property {Api.World} world
 * @property {Api.Route[]} routes The flights to feature, the main one first.
 * @property {Api.Layer[]} layers What to look at when no flight is featured.
 * @property {(route: Api.Route) => string} standingOf
 * @property {number} separationM
 */

/**
 * @typedef {object} Scene
 * @property {Shape} still What changes only with the camera.
 * @property {Shape} moving What also changes with time.
 * @property {number} floorM
 * @property {number} bearingDeg The way that the main flight goes.
 * @property {{target: Point, spanM: number, stretch: number}} framing
 * @property {{startMs: number, endMs: number, troubleMs?: number} | null} period
 */

const MIN_SPAN_M = 400;
const MIN_REACH_M = 5000;
/** How far below the lowest flight the grid lies, where the ground is not known. */
const UNKNOWN_GROUND_M = 40;
/** How high structures are drawn, at least, before they are cut off. */
const MIN_SKY_TOP_M = 150;

/**
 * @param {Subject} subject
 * @returns {Scene}
 */
export function composeScene({ world, routes, layers, standingOf, separationM }) {
  const frame = frameFor(routes, layers);
  const { low, high } = boundsOf(subjectPoints(frame, routes, layers));
  const sizeM = Math.max(MIN_SPAN_M, Math.hypot(high[0] - low[0], high[1] - low[1]));
  const skyTopM = Math.max(MIN_SKY_TOP_M, high[2] * 1.3);
  const target = between([low[0], low[1], 0], high, 0.5);
  const isNear = (/** @type {Point[]} */ points) => distanceTo(target, points) < Math.max(MIN_REACH_M, sizeM * 2);

  const featuredIds = new Set(routes.map((route) => route.route_id));
  const others = world.routes.filter((route) => !featuredIds.has(route.route_id) && isNear(routePoints(frame, route)));
  const flights = [
    ...others.map((route) => traffic(frame, route, standingOf(route))),
    ...routes
      .map((route, rank) => featured(frame, route, { standing: standingOf(route), rank, separationM }))
      .reverse(),
  ];
  const structures = [
    ...world.zones.map((zone) => ({
      ...zone,
      name: zone.name ?? zone.identifier,
      kind: zone.blocking ? "zone" : "zone advisory",
    })),
    ...world.corridors.map((corridor) => ({ ...corridor, kind: "corridor" })),
  ].filter((structure) => isNear(layerPoints(frame, structure.layers)));

  const trouble = routes[0] && firstTrouble(routes[0]);
  const period = periodOf(routes.length > 0 ? routes : others);
  return {
    still: group({}, [
      ...structures.map((each) => structure(frame, each, skyTopM)),
      ...flights.map((flight) => flight.still),
    ]),
    moving: group({}, [
      ...flights.map((flight) => flight.moving),
      ...(trouble ? [troubleMark(frame, routes[0], trouble)] : []),
    ]),
    floorM: frame.floorM,
    bearingDeg: bearingOf(frame.track(routes[0]?.trajectory ?? [])),
    framing: { target, spanM: sizeM * 1.25, stretch: Math.max(1, roundDown((sizeM * 0.28) / Math.max(high[2], 60))) },
    period: period && { ...period, troubleMs: trouble && Date.parse(trouble.time) },
  };
}

/**
 * @param {Api.Route[]} routes
 * @param {Api.Layer[]} layers
 */
function frameFor(routes, layers) {
  const waypoints = routes.flatMap((route) => route.trajectory);
  const shapes = [...routes.flatMap((route) => route.volumes ?? []).map(layerOf), ...layers];
  const origin = waypoints[0] ?? shapes[0]?.circle?.center ?? shapes[0]?.outline?.[0] ?? { lat: 0, lon: 0 };
  const heights = [...waypoints.map((waypoint) => waypoint.alt_m), ...shapes.flatMap((shape) => shape.lower_m ?? [])];
  const lowestM = Math.min(...heights, ...shapes.flatMap((shape) => shape.upper_m ?? []));
  const groundM =
    routes[0]?.ground?.low_m ??
    (routes.length > 0 ? lowestM - UNKNOWN_GROUND_M : Math.min(...heights, lowestM - MIN_SKY_TOP_M));
  return new Frame(origin, Number.isFinite(groundM) ? groundM : 0);
}

/**
 * @param {Frame} frame
 * @param {Api.Route[]} routes
 * @param {Api.Layer[]} layers
 * @returns {Point[]}
 */
function subjectPoints(frame, routes, layers) {
  return [
    frame.point(frame.origin),
    ...routes.flatMap((route) => routePoints(frame, route)),
    ...layerPoints(frame, layers),
  ];
}

/**
 * @param {Frame} frame
 * @param {Api.Route} route
 */
function routePoints(frame, route) {
  const tops = (route.volumes ?? []).map((volume) => frame.prism(layerOf(volume)));
  return [
    ...frame.track(route.trajectory).map((fix) => fix.point),
    ...tops.flatMap(({ rings, upperM }) => rings[0].map((point) => /** @type {Point} */ (point.with(2, upperM)))),
  ];
}

/**
 * @param {Frame} frame
 * @param {Api.Layer[]} layers
 */
function layerPoints(frame, layers) {
  return layers.flatMap((layer) => frame.prism(layer).rings[0]);
}

/**
 * How far it is over the ground to the box around some points.
 * @param {Point} from
 * @param {Point[]} points
 */
function distanceTo(from, points) {
  const { low, high } = boundsOf(points);
  const beyond = (/** @type {number} */ axis) => Math.max(0, low[axis] - from[axis], from[axis] - high[axis]);
  return Math.hypot(beyond(0), beyond(1));
}

/**
 * @param {Frame} frame
 * @param {{kind: string, name: string, layers: Api.Layer[]}} described
 * @param {number} skyTopM
 */
function structure(frame, { kind, name, layers }, skyTopM) {
  const prisms = layers.map((layer) => frame.prism(layer));
  const { low, high } = boundsOf(prisms[0].rings[0]);
  const [east, north] = between(low, high, 0.5);
  const topM = Math.max(0, Math.min(prisms[0].upperM, skyTopM));
  const label = pin("name", () => [east, north, topM], svg("text", { y: kind === "corridor" ? -16 : 4 }, name));
  return group(`structure ${kind}`, [...prisms.flatMap((prism) => solid(prism, skyTopM)), label]);
}

/** @param {Fix[]} track It starts at the frame's origin, and may come back to it. */
function bearingOf(track) {
  const reach = (/** @type {Point} */ [east, north]) => Math.hypot(east, north);
  const [east, north] = track.map((fix) => fix.point).reduce((a, b) => (reach(b) > reach(a) ? b : a), [0, 0, 0]);
  return (Math.atan2(east, north) * 180) / Math.PI;
}

/** @param {Api.Route[]} routes */
function periodOf(routes) {
  if (routes.length === 0) return null;
  const spans = routes.map(timeSpan);
  return {
    startMs: Math.min(...spans.map((span) => span.startMs)),
    endMs: Math.max(...spans.map((span) => span.endMs)),
  };
}
