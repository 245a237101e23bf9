import { connection, get } from "./http.js";
import { isPublic, storedKeys } from "./session.js";

const KEPT_EVENTS = 40;
const POLL_MS = 10_000;
const RECONNECT_MS = 3_000;

/** @typedef {"connecting" | "live" | "polling" | "stalled" | "stopped"} FeedState */

/** Follows the ledger's events: over a WebSocket, or by polling on the public site, which has none. */
export class Feed {
  /** @type {Api.Event[]} Newest first. */
  recent = [];
  /** How far the ledger has been read. */
  position = 0;

  /** The same place as the server names it, which it refuses if a restore has undone that event. */
  #cursor = "";
  #signal;
  #changes = new EventTarget();
  #connected = false;
  /** @type {Pick<Api.Health["feed"], "state" | "stream_url">} */
  #consumer = { state: "live" };

  /** @param {AbortSignal} signal Ends the feed. */
  constructor(signal) {
    this.#signal = signal;
  }

  /** @returns {FeedState} */
  get state() {
    if (this.#consumer.state !== "live") return this.#consumer.state;
    if (!this.#connected) return "connecting";
    return isPublic ? "polling" : "live";
  }

  async start() {
    /** @type {Api.EventPage} */
    const end = await get("/v1/events", { query: { since: "latest" } });
    this.position = Math.max(0, parseInt(end.cursor, 10) - KEPT_EVENTS);
    this.#cursor = String(this.position);
    await this.#readPage();
    if (isPublic) {
      this.#setConnected(true);
    } else {
      await this.#readHealth();
      this.#connect();
    }
    // A failed request has already fired "failure" on the connection, and the next one tries again.
    const timer = setInterval(() => (isPublic ? this.#readPage() : this.#readHealth()).catch(() => {}), POLL_MS);
    this.#signal.addEventListener("abort", () => clearInterval(timer));
  }

  /**
   * Calls back with each new batch of events, and with none when only the state has changed.
   * @param {AbortSignal} signal
   * @param {(events: Api.Event[]) => void} listener
   */
  listen(signal, listener) {
    this.#changes.addEventListener("change", (change) => listener(/** @type {CustomEvent} */ (change).detail), {
      signal,
    });
  }

  async #readPage() {
    this.#accept(await get("/v1/events", { query: { since: this.#cursor } }));
  }

  // An open socket says nothing of the consumer behind it, and a stalled feed looks like a quiet one.
  async #readHealth() {
    /** @type {Api.Health} */
    const { feed } = await get("/health");
    const changed = feed.state !== this.#consumer.state;
    this.#consumer = feed;
    if (changed) this.#announce([]);
  }

  #connect() {
    if (this.#signal.aborted) return;
    const url = this.#consumer.stream_url ?? `${location.origin.replace(/^http/, "ws")}/v1/events/stream`;
    const socket = new WebSocket(url, ["fleetline", `bearer.${storedKeys()[0]}`]);
    const close = () => socket.close();
    this.#signal.addEventListener("abort", close);
    socket.onopen = () => {
      socket.send(JSON.stringify({ since: this.#cursor }));
      this.#setConnected(true);
    };
    socket.onmessage = (message) => {
      if (!message.data) return; // API Gateway may answer the subscription with an empty message
      const page = JSON.parse(message.data);
      if (page.code === "cursor_ahead") location.reload();
      if (page.events) this.#accept(page); // anything else is the problem that closes the socket
    };
    socket.onclose = () => {
      this.#signal.removeEventListener("abort", close);
      if (this.#signal.aborted) return;
      this.#setConnected(false);
      connection.dispatchEvent(new Event("failure"));
      setTimeout(() => this.#connect(), RECONNECT_MS);
    };
  }

  /** @param {Api.EventPage} page */
  #accept(page) {
    const events = page.events.filter((event) => event.position > this.position);
    this.position = Math.max(this.position, parseInt(page.cursor, 10));
    this.#cursor = page.cursor;
    this.recent = [...events.toReversed(), ...this.recent].slice(0, KEPT_EVENTS);
    if (events.length > 0) this.#announce(events);
  }

  /** @param {boolean} connected */
  #setConnected(connected) {
    this.#connected = connected;
    this.#announce([]);
  }

  /** @param {Api.Event[]} events */
  #announce(events) {
    this.#changes.dispatchEvent(new CustomEvent("change", { detail: events }));
  }
}
