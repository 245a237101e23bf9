// Lays out what is around the subject of the view: one neighbourhood, and one stretch of time.
import { svg } from "../ui/dom.js";
import { featured, firstTrouble, timeSpan, traffic, troubleMark } from "./flights.js";
import { group, pin, solid } from "./shapes.js";
import { atHeight, between, boundsOf, Frame, layerOf, roundDown } from "./space.js";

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
 * @property {{target: Point, points: Point[], stretch: number, bearingDeg: number}} framing
 * @property {{startMs: number, endMs: number, troubleMs?: number} | null} period
 */

const MIN_SIZE_M = 400;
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
  const frame = frameFor(routes, layers, world);
  const points = [
    frame.point(frame.origin),
    ...routes.flatMap((route) => routePoints(frame, route)),
    ...layerPoints(frame, layers, MIN_SKY_TOP_M),
  ];
  const { low, high } = boundsOf(points);
  const sizeM = Math.max(MIN_SIZE_M, Math.hypot(high[0] - low[0], high[1] - low[1]));
  const skyTopM = Math.max(MIN_SKY_TOP_M, high[2] * 1.3);
  const target = between(atHeight(low, 0), high, 0.5);
  const isNear = (/** @type {Point[]} */ around) => distanceTo(target, around) < Math.max(MIN_REACH_M, sizeM * 2);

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
  ].filter((structure) => isNear(layerPoints(frame, structure.layers, skyTopM)));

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
    framing: {
      target,
      points,
      stretch: Math.max(1, roundDown((sizeM * 0.28) / Math.max(high[2], 60))),
      bearingDeg: bearingOf(frame.track(routes[0]?.trajectory ?? [])),
    },
    period: period && { ...period, troubleMs: trouble && Date.parse(trouble.time) },
  };
}

/**
 * The origin is where the subject begins. A zone takes its ground from the flights near it, if there are any.
 * @param {Api.Route[]} routes
 * @param {Api.Layer[]} layers
 * @param {Api.World} world
 */
function frameFor(routes, layers, world) {
  const [shape] = [...(routes[0]?.volumes ?? []).map(layerOf), ...layers];
  const origin = routes[0]?.trajectory[0] ?? shape?.circle?.center ?? shape?.outline?.[0] ?? { lat: 0, lon: 0 };
  const level = new Frame(origin, 0);
  const guide =
    routes[0] ?? world.routes.find((route) => distanceTo([0, 0, 0], routePoints(level, route)) < MIN_REACH_M);
  if (!guide) return new Frame(origin, shape?.lower_m ?? (shape?.upper_m ?? MIN_SKY_TOP_M) - MIN_SKY_TOP_M);
  return new Frame(origin, guide.ground?.low_m ?? boundsOf(routePoints(level, guide)).low[2] - UNKNOWN_GROUND_M);
}

/**
 * @param {Frame} frame
 * @param {Api.Route} route
 */
function routePoints(frame, route) {
  const reserved = layerPoints(frame, (route.volumes ?? []).map(layerOf), Infinity);
  return [...frame.track(route.trajectory).map((fix) => fix.point), ...reserved];
}

/**
 * @param {Frame} frame
 * @param {Api.Layer[]} layers
 * @param {number} skyTopM
 */
function layerPoints(frame, layers, skyTopM) {
  return layers.flatMap((layer) => {
    const { rings, lowerM, upperM } = frame.prism(layer);
    return rings[0].flatMap((point) => [atHeight(point, lowerM), atHeight(point, Math.min(upperM, skyTopM))]);
  });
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
