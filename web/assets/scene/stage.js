// The 3D view: a scene, the camera on it, and the controls of both.
import { assign, fill, h, svg } from "../ui/dom.js";
import { iconButton } from "../ui/parts.js";
import { Camera, PRESETS } from "./camera.js";
import { listenForGestures, ZOOM_STEP } from "./gestures.js";
import { grid, scale } from "./instruments.js";
import { timeline } from "./timeline.js";

/** @import { Angle } from "./camera.js" */
/** @import { Scene } from "./scene.js" */

const DEGREES_PER_PX = 0.3;
const TURN_MS = 450;
const SPAN_LIMITS_M = { least: 60, most: 2_000_000 };

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

export class Stage {
  #camera = new Camera();
  #grid = grid();
  #scale = scale();
  // Vehicles have a layer of their own, so that playing does not repaint the rest.
  #stillLayer = svg("svg", { class: "drawing still", "aria-hidden": "true" });
  #movingLayer = svg("svg", { class: "drawing moving", "aria-hidden": "true" });
  /** @type {Scene | null} */
  #scene = null;
  #frameRequested = false;
  #cameraMoved = false;
  #turnFrame = 0;
  #timeline;
  #presetButtons;
  /** @type {string | null} Null once the user has orbited away. */
  #preset = "Orbit";

  /**
   * @param {AbortSignal} signal
   * @param {(routeId: string) => void} pick
   */
  constructor(signal, pick) {
    this.#timeline = timeline(signal, () => this.#requestFrame());
    this.#presetButtons = Object.keys(PRESETS).map((name) =>
      h("button", { type: "button", onclick: () => this.#reframe(name) }, name),
    );
    const controls = h(
      "div",
      "camera-controls",
      h("div", { class: "segmented", role: "group", "aria-label": "Point of view" }, this.#presetButtons),
      iconButton("minus", "Zoom out", () => this.#zoom(1 / ZOOM_STEP)),
      iconButton("plus", "Zoom in", () => this.#zoom(ZOOM_STEP)),
    );
    this.element = h("div", "stage", this.#surface(signal, pick), controls, this.#scale.element);
    this.timelineElement = this.#timeline.element;
  }

  /**
   * @param {Scene} scene
   * @param {boolean} isNewSubject If not, the camera stays where the user put it.
   */
  show(scene, isNewSubject) {
    this.#scene = scene;
    fill(this.#stillLayer, scene.still.element);
    fill(this.#movingLayer, scene.moving.element);
    if (isNewSubject) this.#reframe(this.#preset);
    this.#timeline.setPeriod(scene.period);
    this.#cameraMoved = true;
    this.#draw();
  }

  replay() {
    this.#timeline.replay();
  }

  /** Replays automatically, unless the user prefers reduced motion. */
  autoplay() {
    if (!reducedMotion.matches) this.replay();
  }

  /**
   * @param {AbortSignal} signal
   * @param {(routeId: string) => void} pick
   */
  #surface(signal, pick) {
    const label = "The sky in 3D. Arrow keys orbit, Shift and arrows pan, plus and minus zoom.";
    const ground = svg("svg", { class: "ground", "aria-hidden": "true" }, this.#grid.element);
    const surface = h(
      "div",
      { class: "surface", tabindex: 0, role: "application", "aria-label": label },
      ground,
      this.#stillLayer,
      this.#movingLayer,
    );
    listenForGestures(surface, {
      orbit: (rightPx, downPx) => this.#orbit(rightPx, downPx),
      zoom: (factor) => this.#zoom(factor),
      pan: (rightPx, downPx) => {
        this.#camera.pan(rightPx, downPx);
        this.#moved();
      },
      pick: (target) => {
        const routeId = target.closest("[data-route]")?.getAttribute("data-route");
        if (routeId) pick(routeId);
      },
    });
    const resizes = new ResizeObserver(([{ contentRect }]) => {
      const { width, height } = contentRect;
      if (width === 0) return;
      const isFirst = this.#camera.viewport.x === 0;
      // The layout says how much of the top the headline may cover.
      const headroomPx = Number.parseFloat(getComputedStyle(surface).getPropertyValue("--headroom"));
      this.#camera.viewport = { x: width * 0.53, y: (height + headroomPx) / 2, width, height: height - headroomPx };
      if (isFirst) this.#reframe(this.#preset);
      this.#moved();
    });
    resizes.observe(surface);
    signal.addEventListener("abort", () => resizes.disconnect());
    return surface;
  }

  /** @param {string | null} wanted */
  #reframe(wanted) {
    if (!this.#scene) return;
    const preset = wanted ?? "Orbit";
    this.#choose(preset);
    const { target, stretch, points, bearingDeg } = this.#scene.framing;
    const angle = PRESETS[preset](bearingDeg);
    this.#camera.target = [...target];
    this.#camera.stretch = stretch;
    this.#camera.fit(points, angle);
    this.#turnTo(angle);
  }

  /** @param {string | null} preset */
  #choose(preset) {
    this.#preset = preset;
    cancelAnimationFrame(this.#turnFrame);
    for (const button of this.#presetButtons) assign(button, { "aria-pressed": String(button.textContent === preset) });
  }

  /**
   * @param {number} rightPx
   * @param {number} downPx
   */
  #orbit(rightPx, downPx) {
    const { angle } = this.#camera;
    this.#choose(null);
    angle.headingDeg = (angle.headingDeg + rightPx * DEGREES_PER_PX) % 360;
    angle.pitchDeg = Math.min(90, Math.max(0, angle.pitchDeg + downPx * DEGREES_PER_PX));
    this.#moved();
  }

  /** @param {number} factor */
  #zoom(factor) {
    this.#camera.spanM = Math.min(SPAN_LIMITS_M.most, Math.max(SPAN_LIMITS_M.least, this.#camera.spanM / factor));
    this.#moved();
  }

  /** @param {Angle} to */
  #turnTo(to) {
    const [from, began] = [this.#camera.angle, performance.now()];
    const step = () => {
      const elapsed = reducedMotion.matches ? 1 : Math.min(1, (performance.now() - began) / TURN_MS);
      const mix = (/** @type {keyof Angle} */ part) => to[part] + (from[part] - to[part]) * (1 - elapsed) ** 3;
      this.#camera.angle = {
        headingDeg: mix("headingDeg"),
        pitchDeg: mix("pitchDeg"),
        perspective: mix("perspective"),
      };
      this.#moved();
      if (elapsed < 1) this.#turnFrame = requestAnimationFrame(step);
    };
    step();
  }

  #moved() {
    this.#cameraMoved = true;
    this.#requestFrame();
  }

  #requestFrame() {
    if (this.#frameRequested) return;
    this.#frameRequested = true;
    requestAnimationFrame(() => {
      this.#frameRequested = false;
      this.#draw();
    });
  }

  #draw() {
    if (!this.#scene) return;
    const { timeMs } = this.#timeline;
    if (this.#cameraMoved) {
      this.#cameraMoved = false;
      this.#grid.draw(this.#camera, timeMs);
      this.#scene.still.draw(this.#camera, timeMs);
      this.#scale.draw(this.#camera, this.#scene.floorM);
    }
    this.#scene.moving.draw(this.#camera, timeMs);
  }
}
