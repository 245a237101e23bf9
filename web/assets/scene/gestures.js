// Reads the mouse, touch and keyboard as moves of the camera.

/**
 * @typedef {object} Moves
 * @property {(rightPx: number, downPx: number) => void} orbit
 * @property {(rightPx: number, downPx: number) => void} pan
 * @property {(factor: number) => void} zoom Above 1 is closer.
 * @property {(target: Element) => void} pick
 */

const KEY_STEP_PX = 24;
export const ZOOM_STEP = 1.3;
/** A press that moves less than this is a click. */
const CLICK_SLACK_PX = 4;

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** @type {Record<string, number | undefined>} */
const ZOOM_KEYS = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP };

/**
 * @param {HTMLElement} surface
 * @param {Moves} moves
 */
export function listenForGestures(surface, moves) {
  listenForDrags(surface, moves);
  const onWheel = (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    moves.zoom(Math.exp(-event.deltaY / 500));
  };
  surface.addEventListener("wheel", onWheel, { passive: false });
  surface.addEventListener("keydown", (event) => {
    const [arrow, factor] = [ARROWS[event.key], ZOOM_KEYS[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey || !(arrow || factor)) return;
    event.preventDefault();
    if (factor) moves.zoom(factor);
    if (arrow) (event.shiftKey ? moves.pan : moves.orbit)(arrow[0] * KEY_STEP_PX, arrow[1] * KEY_STEP_PX);
  });
}

/**
 * @param {HTMLElement} surface
 * @param {Moves} moves
 */
function listenForDrags(surface, moves) {
  /** @type {Map<number, PointerEvent>} The latest event of each pointer that is down. */
  const pointers = new Map();
  /** @type {PointerEvent} */
  let press;
  /** @type {(a: PointerEvent, b: PointerEvent) => number} */
  const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

  surface.addEventListener("pointerdown", (event) => {
    press = event;
    pointers.set(event.pointerId, event);
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    if (other) moves.zoom(apart(event, other) / apart(last, other) || 1);
    else (event.shiftKey ? moves.pan : moves.orbit)(event.clientX - last.clientX, event.clientY - last.clientY);
  });
  surface.addEventListener("pointerup", (event) => {
    const isClick = pointers.delete(event.pointerId) && apart(event, press) < CLICK_SLACK_PX;
    if (isClick && press.target instanceof Element) moves.pick(press.target);
  });
  surface.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
}
