// Projects the scene's points onto the screen, as SVG path data.
import { between, radians } from "./space.js";

/** @import { Point } from "./space.js" */
/** @typedef {{headingDeg: number, pitchDeg: number, perspective: number}} Angle */
/** @typedef {[x: number, y: number]} Pixel */

/**
 * The points of view on a flight that follows a bearing. Top and side have no perspective, so their scale holds everywhere.
 * @type {Record<string, (bearingDeg: number) => Angle>}
 */
export const PRESETS = {
  Orbit: (bearingDeg) => ({ headingDeg: bearingDeg - 58, pitchDeg: 26, perspective: 0.42 }),
  Top: () => ({ headingDeg: 0, pitchDeg: 90, perspective: 0 }),
  Side: (bearingDeg) => ({ headingDeg: bearingDeg - 90, pitchDeg: 0, perspective: 0 }),
};

/** What would be magnified by more than the inverse of this is too near to draw. */
const NEAREST = 0.2;
/** How much of the view a fitted subject fills. The rest is for labels and perspective. */
const FILL = { across: 0.7, up: 0.88 };
const MIN_FITTED_SPAN_M = 400;

export class Camera {
  angle = PRESETS.Orbit(0);
  /** @type {Point} */
  target = [0, 0, 0];
  /** How much ground fits across the view, at the target. */
  spanM = 1000;
  /** Heights are stretched by this, or a climb would be lost beside a route's length. */
  stretch = 1;
  /** Where the target is on the screen, and the size of the room around it. */
  viewport = { x: 0, y: 0, width: 1, height: 1 };

  get pixelsPerM() {
    return this.viewport.width / this.spanM;
  }

  /**
   * Zooms so that some points will fill the view from an angle.
   * @param {Point[]} points
   * @param {Angle} angle
   */
  fit(points, angle) {
    const aspect = this.viewport.width / this.viewport.height;
    const spansM = points.map((point) => {
      const [right, up] = this.#see(point, angle);
      return 2 * Math.max(Math.abs(right) / FILL.across, (Math.abs(up) * aspect) / FILL.up);
    });
    this.spanM = spansM.reduce((a, b) => Math.max(a, b), MIN_FITTED_SPAN_M);
  }

  /**
   * Moves the target so that the ground follows a drag.
   * @param {number} rightPx
   * @param {number} downPx
   */
  pan(rightPx, downPx) {
    const heading = radians(this.angle.headingDeg);
    const right = -rightPx / this.pixelsPerM;
    const ahead = downPx / this.pixelsPerM / Math.max(0.3, Math.sin(radians(this.angle.pitchDeg)));
    this.target[0] += right * Math.cos(heading) + ahead * Math.sin(heading);
    this.target[1] += ahead * Math.cos(heading) - right * Math.sin(heading);
  }

  /**
   * @param {Point} point
   * @returns {Pixel | null} Null if it is behind the camera.
   */
  pixel(point) {
    const seen = this.#see(point);
    return seen[2] < NEAREST ? null : this.#flatten(seen);
  }

  /** @param {Point[][]} lines */
  strokes(lines) {
    return lines.map((line) => pathThrough(this.#clip(line, false))).join("");
  }

  /** @param {Point[][]} rings */
  fills(rings) {
    const visible = rings.map((ring) => this.#clip(ring, true)).filter((pixels) => pixels.length > 0);
    // Wound alike, faces that overlap merge instead of cancelling.
    return visible.map((pixels) => `${pathThrough(signedArea(pixels) < 0 ? pixels.reverse() : pixels)}Z`).join("");
  }

  /**
   * @param {Point} point
   * @returns {Point} Metres right and up of the target, and the distance as a multiple of the target's.
   */
  #see(point, angle = this.angle) {
    const [heading, pitch] = [radians(angle.headingDeg), radians(angle.pitchDeg)];
    const [east, north] = [point[0] - this.target[0], point[1] - this.target[1]];
    const up = (point[2] - this.target[2]) * this.stretch;
    const ahead = east * Math.sin(heading) + north * Math.cos(heading);
    const depth = ahead * Math.cos(pitch) - up * Math.sin(pitch);
    return [
      east * Math.cos(heading) - north * Math.sin(heading),
      ahead * Math.sin(pitch) + up * Math.cos(pitch),
      1 + (depth * angle.perspective) / this.spanM,
    ];
  }

  /**
   * @param {Point} seen
   * @returns {Pixel}
   */
  #flatten([right, up, distance]) {
    const scale = this.pixelsPerM / distance;
    return [this.viewport.x + right * scale, this.viewport.y - up * scale];
  }

  /**
   * Cuts off what is too near. The cut lies far outside the view, so joining its ends does not show.
   * @param {Point[]} points
   * @param {boolean} closed
   */
  #clip(points, closed) {
    const seen = points.map((point) => this.#see(point));
    /** @type {Point[]} */
    const kept = [];
    for (const [i, to] of seen.entries()) {
      const from = i > 0 || closed ? seen.at(i - 1) : undefined;
      if (from && from[2] < NEAREST !== to[2] < NEAREST)
        kept.push(between(from, to, (NEAREST - from[2]) / (to[2] - from[2])));
      if (to[2] >= NEAREST) kept.push(to);
    }
    return kept.map((point) => this.#flatten(point));
  }
}

/** @param {Pixel[]} pixels */
function pathThrough(pixels) {
  return pixels.map(([x, y], i) => `${i === 0 ? "M" : "L"}${x.toFixed(1)} ${y.toFixed(1)}`).join("");
}

/** @param {Pixel[]} pixels */
function signedArea(pixels) {
  return pixels.reduce((sum, [x, y], i) => {
    const [nextX, nextY] = pixels[(i + 1) % pixels.length];
    return sum + x * nextY - nextX * y;
  }, 0);
}
