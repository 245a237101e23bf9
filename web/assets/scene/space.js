// Turns places on Earth into metres east, north and up from one origin. It is for drawing, never for proof.

/** @typedef {[east: number, north: number, up: number]} Point */
/** @typedef {{point: Point, timeMs: number}} Fix */
/** @typedef {{rings: Point[][], lowerM: number, upperM: number}} Prism The first ring is the outline. */

const EARTH_RADIUS_M = 6_371_000;
const CIRCLE_SIDES = 48;

/** @param {number} degrees */
export function radians(degrees) {
  return (degrees * Math.PI) / 180;
}

export class Frame {
  /**
   * @param {Api.Place} origin
   * @param {number} floorM The W84 height of the grid.
   */
  constructor(origin, floorM) {
    this.origin = origin;
    this.floorM = floorM;
  }

  /**
   * Keeps distance and bearing from the origin, which also holds at a pole and across 180°.
   * @param {Api.Place} place
   * @param {number} [altM]
   * @returns {Point}
   */
  point(place, altM = this.floorM) {
    const [from, to, turn] = [this.origin.lat, place.lat, place.lon - this.origin.lon].map(radians);
    const east = Math.cos(to) * Math.sin(turn);
    const north = Math.cos(from) * Math.sin(to) - Math.sin(from) * Math.cos(to) * Math.cos(turn);
    const toward = Math.sin(from) * Math.sin(to) + Math.cos(from) * Math.cos(to) * Math.cos(turn);
    const distanceM = EARTH_RADIUS_M * Math.atan2(Math.hypot(east, north), toward);
    const bearing = Math.atan2(east, north);
    return [distanceM * Math.sin(bearing), distanceM * Math.cos(bearing), altM - this.floorM];
  }

  /**
   * @param {Api.Waypoint[]} waypoints
   * @returns {Fix[]}
   */
  track(waypoints) {
    return waypoints.map((waypoint) => ({
      point: this.point(waypoint, waypoint.alt_m),
      timeMs: Date.parse(waypoint.time),
    }));
  }

  /**
   * @param {Api.Layer} layer
   * @returns {Prism} With no upper limit, upperM is infinite.
   */
  prism({ outline = [], holes = [], circle, lower_m = -Infinity, upper_m = Infinity }) {
    const rings = circle
      ? [ringAround(this.point(circle.center), circle.radius_m)]
      : [outline, ...holes].map((ring) => ring.map((place) => this.point(place)));
    return { rings, lowerM: Math.max(0, lower_m - this.floorM), upperM: upper_m - this.floorM };
  }
}

/**
 * @param {Api.Volume} reserved
 * @returns {Api.Layer}
 */
export function layerOf({ volume }) {
  const place = (/** @type {Api.LatLng} */ { lat, lng }) => ({ lat, lon: lng });
  const { outline_polygon: polygon, outline_circle: circle } = volume;
  return {
    outline: polygon?.vertices.map(place),
    circle: circle && { center: place(circle.center), radius_m: circle.radius.value },
    lower_m: volume.altitude_lower.value,
    upper_m: volume.altitude_upper.value,
  };
}

/**
 * @param {Point} centre
 * @param {number} radiusM
 * @returns {Point[]}
 */
export function ringAround([east, north, up], radiusM) {
  return Array.from({ length: CIRCLE_SIDES }, (_, i) => {
    const angle = (2 * Math.PI * i) / CIRCLE_SIDES;
    return [east + radiusM * Math.sin(angle), north + radiusM * Math.cos(angle), up];
  });
}

/**
 * @param {Point} point
 * @param {number} up
 * @returns {Point}
 */
export function atHeight([east, north], up) {
  return [east, north, up];
}

/**
 * @param {Point} from
 * @param {Point} to
 * @param {number} share
 * @returns {Point}
 */
export function between(from, to, share) {
  const mix = (/** @type {number} */ axis) => from[axis] + (to[axis] - from[axis]) * share;
  return [mix(0), mix(1), mix(2)];
}

/**
 * @param {Fix[]} track
 * @param {number} timeMs
 * @returns {Point | null} Null before take-off and after landing.
 */
export function positionAt(track, timeMs) {
  const next = track.findIndex((fix) => fix.timeMs >= timeMs);
  if (next <= 0) return track[0]?.timeMs === timeMs ? track[0].point : null;
  const [from, to] = [track[next - 1], track[next]];
  return between(from.point, to.point, (timeMs - from.timeMs) / (to.timeMs - from.timeMs));
}

/**
 * @param {Point[]} points At least one.
 * @returns {{low: Point, high: Point}}
 */
export function boundsOf(points) {
  /** @param {(a: number, b: number) => number} pick */
  const corner = (pick) => points.reduce((a, b) => [pick(a[0], b[0]), pick(a[1], b[1]), pick(a[2], b[2])]);
  return { low: corner(Math.min), high: corner(Math.max) };
}

/** @param {number} limit @returns {number} The largest of 1, 2, 5, 10, 20… that is within the limit. */
export function roundDown(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((step) => step * power <= limit) ?? 1);
}
