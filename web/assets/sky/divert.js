// The form that draws a new way down for a flight in the air.
import { get, post } from "../api/http.js";
import { Frame, positionAt } from "../scene/space.js";
import { h } from "../ui/dom.js";
import { coordinates } from "../ui/format.js";
import { field, form, section } from "../ui/parts.js";

/** @import { Panel } from "./view.js" */

/** Rates for a vehicle whose profile has none. */
const USUAL = { speedMps: 10, verticalMps: 2 };

/** How long an operator may take to send the vehicle along the new way. */
const LOAD_TIME_S = 30;

/**
 * @param {Panel} panel
 * @param {Api.Route} route
 * @param {() => void} redraw
 * @param {() => void} close
 */
export function diversionForm({ sky, change }, route, redraw, close) {
  const { day, heights } = sky;
  const { vehicle, trajectory } = route;
  const { sea_level_m: seaLevelM, ground_m: terrainM } = heights[0];
  const homeGroundM = terrainM ?? route.ground?.low_m ?? Math.min(...trajectory.map(({ alt_m }) => alt_m));
  const latest = () => day.flights.get(route.route_id) ?? route;

  /** @type {(value: number, min?: number) => HTMLInputElement} */
  const number = (value, min) =>
    h("input", { type: "number", step: "any", min, required: true, value: Math.ceil(value * 10) / 10 });
  const known = whereNow(latest(), day.now());
  const last = known ?? route.last_position ?? trajectory[trajectory.length - 1];
  const start = h("input", {
    required: !known,
    placeholder: known ? "As the map shows" : `Perhaps ${coordinates(last)}`,
  });
  const places = h("textarea", { rows: 3 });
  const cruise = number(last.alt_m - seaLevelM);
  const ground = number(homeGroundM - seaLevelM);
  const speed = number(vehicle.cruise_speed_mps ?? USUAL.speedMps, 0.1);

  /** @returns {Api.Waypoint[]} From where the vehicle is at this moment. */
  function waypoints() {
    const here = whereNow(latest(), day.now());
    const from = start.value.trim() ? { ...parsePlace(start.value), alt_m: (here ?? last).alt_m } : here;
    if (!from) throw new Error("say where the vehicle is now, since neither its reports nor its booking do");
    const via = places.value
      .split("\n")
      .filter((line) => line.trim())
      .map(parsePlace);
    const stops = [from, ...via.map((place) => ({ ...place, alt_m: cruise.valueAsNumber + seaLevelM }))];
    // A wing cannot come straight down, so it descends along the last leg.
    const landing = { ...stops[stops.length - 1], alt_m: ground.valueAsNumber + seaLevelM };
    const glides = vehicle.airframe === "fixed-wing" && via.length > 0;
    return timed([...(glides ? stops.slice(0, -1) : stops), landing], day.now(), speed.valueAsNumber, vehicle);
  }

  /**
   * @param {Api.Place} place
   * @param {boolean} [isOnly]
   */
  async function add(place, isOnly) {
    places.value = `${isOnly ? "" : places.value.trim()}\n${coordinates(place)}`.trim();
    redraw();
    await findGround();
  }

  async function findGround() {
    const end = preview().at(-1);
    if (!end || day.terrain.length === 0) return;
    const { amsl_m: amslM } = await get("/v1/terrain", { query: { lat: end.lat, lon: end.lon } });
    if (amslM !== null) ground.value = String(amslM);
    redraw();
  }

  function preview() {
    try {
      return waypoints();
    } catch {
      return []; // the form is half filled in, and submitting it says what is wrong
    }
  }

  const submit = async () => {
    await change(() =>
      post(`/v1/routes/${route.route_id}/divert`, {
        altitude_reference: "W84",
        waypoints: waypoints(),
        load_time_s: LOAD_TIME_S,
      }),
    );
    close();
  };
  const home = { type: "button", class: "button small", onclick: () => add(trajectory[0], true) };
  const fields = form(
    "stack",
    submit,
    field("Where it is now", start),
    field(
      "Places to fly to",
      places,
      "Click the map, or type latitude, longitude on each line. It lands at the last, or where it is if there is none.",
    ),
    !route.diverted_at && h("div", "actions", h("button", home, "Back to its take-off point")),
    h("div", "field-grid three", field("Height, m", cruise), field("Lands at, m", ground), field("Speed, m/s", speed)),
    h("small", {}, "Heights are above sea level. This books the new way; you still have to send the vehicle along it."),
    h(
      "div",
      "actions",
      h("button", "button primary", "Book the diversion"),
      h("button", { type: "button", class: "button", onclick: close }, "Go back"),
    ),
  );
  fields.addEventListener("input", redraw);
  for (const input of [start, places]) input.addEventListener("change", findGround);
  findGround();
  return { routeId: route.route_id, element: section("Divert", null, fields), preview, add };
}

/**
 * By a fresh report, or else by a booking that nothing has put in doubt.
 * @param {Api.BoardEntry} route
 * @param {number} nowMs
 */
function whereNow({ last_position: fix, silent, conformance, trajectory }, nowMs) {
  if (fix && !silent) return fix;
  const frame = new Frame(trajectory[0], 0);
  const track = frame.track(trajectory);
  const point = conformance !== "nonconforming" && positionAt(track, Math.max(nowMs, track[0].timeMs));
  if (!point) return null;
  const { lat, lon } = frame.place(point);
  return { lat, lon: lon - 360 * Math.round(lon / 360), alt_m: point[2] };
}

/** @param {string} text */
function parsePlace(text) {
  const [, lat, lon] = /^\s*(-?[\d.]+)[,\s]+(-?[\d.]+)\s*$/.exec(text)?.map(Number) ?? [];
  if (!(Math.abs(lat) <= 90 && Math.abs(lon) <= 180))
    throw new Error(`"${text}" is not a latitude and longitude, such as 46.947, 7.42`);
  return { lat, lon };
}

/**
 * @param {(Api.Place & {alt_m: number})[]} stops
 * @param {number} startMs
 * @param {number} speedMps
 * @param {Api.Vehicle} vehicle
 */
function timed(
  stops,
  startMs,
  speedMps,
  { climb_rate_mps: upMps = USUAL.verticalMps, descent_rate_mps: downMps = USUAL.verticalMps },
) {
  let timeMs = startMs;
  return stops.map(({ lat, lon, alt_m }, i) => {
    if (i > 0) {
      const [east, north, up] = new Frame(stops[i - 1], stops[i - 1].alt_m).point({ lat, lon }, alt_m);
      timeMs += Math.ceil(1000 * Math.max(1, Math.hypot(east, north) / speedMps, up / upMps, -up / downMps));
    }
    return { lat, lon, alt_m, time: new Date(timeMs).toISOString() };
  });
}
