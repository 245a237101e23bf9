// The grid, the scale and the compass, which say how large the scene is and which way it faces.
import { assign, fill, h, svg } from "../ui/dom.js";
import { distance } from "../ui/format.js";
import { group, path } from "./shapes.js";
import { radians, roundDown } from "./space.js";

/** @import { Camera } from "./camera.js" */
/** @import { Point } from "./space.js" */

const GRID_LINES_EACH_WAY = 36;
const MAJOR_EVERY = 5;
const SCALE_WIDTH_PX = 120;
const SCALE_HEIGHT_PX = 64;

export function grid() {
  return group("grid", [
    path("minor", (camera) => camera.strokes(gridLines(camera, 1))),
    path("major", (camera) => camera.strokes(gridLines(camera, MAJOR_EVERY))),
  ]);
}

/**
 * @param {Camera} camera
 * @param {number} every
 */
function gridLines({ spanM, target }, every) {
  const stepM = roundDown(spanM / 12);
  const [column, row] = [Math.round(target[0] / stepM), Math.round(target[1] / stepM)];
  /** @type {(east: number, north: number) => Point} */
  const at = (east, north) => [(column + east) * stepM, (row + north) * stepM, 0];
  const end = GRID_LINES_EACH_WAY;
  const lines = [];
  for (let i = -end; i <= end; i++) {
    if ((column + i) % every === 0) lines.push([at(i, -end), at(i, end)]);
    if ((row + i) % every === 0) lines.push([at(-end, i), at(end, i)]);
  }
  return lines;
}

export function scale() {
  const across = h("span", "across");
  const upward = h("span", "upward");
  const note = h("span", "note");
  const needle = svg("g", {}, svg("path", { d: "M0-14 3.5-7h-7Z" }));
  const compass = svg(
    "svg",
    { class: "compass", viewBox: "-16 -16 32 32", role: "img", "aria-label": "North" },
    svg("circle", { r: 10 }),
    needle,
    svg("text", { y: 3.5 }, "N"),
  );
  return {
    element: h("div", "scale", h("div", "rulers", compass, across, upward), note),
    /**
     * @param {Camera} camera
     * @param {number} floorM
     */
    draw(camera, floorM) {
      const acrossM = roundDown(SCALE_WIDTH_PX / camera.pixelsPerM);
      across.style.width = `${acrossM * camera.pixelsPerM}px`;
      fill(across, distance(acrossM));

      const upwardPxPerM = camera.pixelsPerM * camera.stretch * Math.cos(radians(camera.angle.pitchDeg));
      const heightShows = camera.angle.pitchDeg < 75;
      upward.hidden = !heightShows;
      if (heightShows) {
        const upwardM = roundDown(SCALE_HEIGHT_PX / upwardPxPerM);
        upward.style.height = `${upwardM * upwardPxPerM}px`;
        fill(upward, distance(upwardM));
      }
      const stretched = heightShows && camera.stretch > 1 && `Heights ×${camera.stretch} · `;
      fill(note, stretched, `Grid at ${Math.round(floorM)} m W84`);
      assign(needle, { transform: `rotate(${-camera.angle.headingDeg})` });
    },
  };
}
