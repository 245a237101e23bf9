import { svg } from "./dom.js";

const CIRCLE = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5Z";

const PATHS = {
  arrow: "M3 8h10M9 4l4 4-4 4",
  check: "m3 8.5 3.25 3.25L13 5",
  clock: `${CIRCLE}M8 4.75V8l2.25 1.5`,
  cross: "m4 4 8 8M12 4l-8 8",
  dash: "M4.5 8h7",
  download: "M8 2.5v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
  external: "M6.5 3.5h-3v9h9v-3M9.5 2.5h4v4M13.5 2.5l-6 6",
  leave: "M6.5 2.5h-3.5v11h3.5M7 8h7M11 5l3 3-3 3",
  memory: "M8 1.75 9.6 6.4 14.25 8 9.6 9.6 8 14.25 6.4 9.6 1.75 8 6.4 6.4Z",
  minus: "M3.5 8h9",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3v10l8-5Z",
  plus: "M3.5 8h9M8 3.5v9",
  receipt: "M3.5 2h9v12l-2.25-1.25L8 14l-2.25-1.25L3.5 14ZM6 5.5h4M6 8.5h4",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9ZM10.5 10.5 14 14",
  theme: `${CIRCLE}M8 1.75v12.5M8 5l4.5-1.2M8 8.2l6-1.6M8 11.4l6-1.6`,
  unlinked: `${CIRCLE}M3.6 3.6l8.8 8.8`,
  upload: "M8 10.5v-8M4.5 6 8 2.5 11.5 6M3 13.5h10",
  warning: "M8 2.25 14.25 13.25H1.75ZM8 6.5v3M8 11.4v.1",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
