/**
 * Edits on their way to the server. Each is in the browser's storage from the moment it is made until the server has
 * committed it, so a reload, a closed tab or a server that is away loses none. They are sent in order, one at a time.
 * One that the server keeps failing on can be set aside, where it stays until the user sends or discards it.
 */

import { me } from "./account.js";
import { ApiError, get, post, sleep } from "./api.js";
import { toast } from "./dialog.js";

/**
 * @typedef {object} Entry
 * @property {string} key lets the server tell an edit that is sent twice
 * @property {string} client
 * @property {string} [author] the account that made it, as others may use this browser too
 * @property {Record<string, any>} operation
 * @property {number | null} base the revision that was on screen
 * @property {any} [preview] what to show until the server's result is in
 */
/** @typedef {{edit: import("./types.js").Edit | null, version: number}} Receipt */

// Not `crypto.randomUUID`, which a page on plain HTTP lacks.
const CLIENT = [...crypto.getRandomValues(new Uint32Array(4))].map((word) => word.toString(36)).join("");
const PREFIX = "posemend.outbox.";
const ASIDE = "posemend.aside.";
const RETRY_MILLISECONDS = 1000;
/** The server will never take such an edit, so trying again would only hold up the rest. */
const REFUSED = [400, 413, 422];
/** The server is there, but may answer so for good. Other failures pass, such as a full disk. */
const LASTING = [403, 404, 409, 500];
const TRIES_UNTIL_STUCK = 3;

/** @param {Entry} entry */
const reverses = (entry) => ["undo", "redo"].includes(entry.operation.type);

/**
 * Send the edits that earlier pages left unsent.
 * @param {() => unknown} onSent @param {import("./types.js").Clip} [except] the one whose outbox this page has
 */
export async function sendLeftovers(onSent, except) {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
  const media = new Set(names.map((name) => name.split(".")[2]).filter((one) => one !== except?.media));
  /** @type {import("./types.js").Clip[]} */
  const clips = media.size ? (await get("/project")).clips : [];
  for (const clip of clips.filter((one) => media.has(one.media))) {
    let told = false;
    const outbox = new Outbox(clip, (entry, outcome) => {
      const earlier = `An earlier edit of ${clip.name}`;
      if (outbox.stuck && !told) {
        const open = () => location.assign(`/clips/${clip.id}`);
        toast(`${earlier} cannot be saved. ${outbox.trouble}`, { failure: true, action: ["Open the clip", open] });
        told = true;
      }
      if (outcome instanceof Error) toast(`${earlier} was refused. ${outcome.message}`, { failure: true });
      else if (outcome?.edit?.kind === "conflict") {
        toast(`${earlier} met a conflict. It is kept in the clip's history.`, { failure: true });
      }
      if (entry) onSent();
    });
  }
}

export class Outbox {
  /** Why sending fails for now, if it does. */
  trouble = "";
  /** @type {Promise<void> | null} */
  #sending = null;
  #failures = 0;
  #lastStamp = 0;
  #clip;
  #onChange;

  /**
   * Takes over what earlier pages left unsent.
   * @param {import("./types.js").Clip} clip
   * @param {(entry?: Entry, outcome?: Receipt | ApiError) => void} onChange with an entry once that is settled
   */
  constructor(clip, onChange) {
    this.#clip = clip;
    this.#onChange = onChange;
    this.waiting = this.#stored(PREFIX);
    this.aside = this.#stored(ASIDE);
    this.#lastStamp = Math.max(0, ...this.waiting.map((entry) => parseInt(entry.key)));
    this.drained();
  }

  /** The edit that holds up the rest, if waiting is unlikely to help. */
  get stuck() {
    return this.#failures >= TRIES_UNTIL_STUCK ? this.waiting[0] : undefined;
  }

  /** @param {Entry["operation"]} operation @param {number | null} base @param {unknown} [preview] */
  add(operation, base, preview) {
    this.#lastStamp = Math.max(Date.now(), this.#lastStamp + 1);
    const entry = { key: `${this.#lastStamp}-${CLIENT}`, client: CLIENT, author: me.name, operation, base, preview };
    this.waiting.push(entry);
    this.drained();
    this.#onChange();
    this.#store(PREFIX, entry); // last, as storage can be full
    return entry;
  }

  /**
   * Let the other edits pass these. A waiting undo or redo is dropped, as it would now reverse another edit.
   * @param {Entry[]} entries
   */
  setAside(entries) {
    for (const entry of this.waiting.filter((one) => entries.includes(one) || reverses(one))) {
      if (!reverses(entry)) {
        // Under another client's name, it meets a conflict rather than overwrite the edits that passed it.
        const kept = { ...entry, client: `${CLIENT}-aside`, preview: undefined };
        this.#store(ASIDE, kept);
        this.aside.push(kept);
      }
      this.#remove(entry);
    }
    [this.trouble, this.#failures] = ["", 0];
    this.#onChange();
  }

  sendAside() {
    for (const entry of this.aside) this.#store(PREFIX, entry);
    this.waiting.push(...this.aside);
    this.discardAside();
    this.drained();
  }

  discardAside() {
    for (const entry of this.aside.splice(0)) localStorage.removeItem(this.#name(ASIDE, entry.key));
    this.#onChange();
  }

  /** Every unsaved edit, as the API takes it. */
  copy() {
    const edits = [...this.aside, ...this.waiting].map((entry) => this.#body(entry));
    return new File([JSON.stringify(edits, null, 1)], `clip-${this.#clip.id}-unsaved-edits.json`);
  }

  /** Resolves once nothing is waiting. */
  async drained() {
    if (this.waiting.length) await (this.#sending ??= this.#sendAll());
  }

  async #sendAll() {
    while (this.waiting.length) {
      const entry = this.waiting[0];
      const outcome = await post(`/clips/${this.#clip.id}/edits`, this.#body(entry)).catch((error) => error);
      if (entry !== this.waiting[0]) continue; // set aside meanwhile; if it did arrive, its key will tell
      if (outcome instanceof Error && !(outcome instanceof ApiError && REFUSED.includes(outcome.status))) {
        this.trouble = outcome.message;
        this.#failures = outcome instanceof ApiError && LASTING.includes(outcome.status) ? this.#failures + 1 : 0;
        this.#onChange();
        await sleep(RETRY_MILLISECONDS);
      } else {
        [this.trouble, this.#failures] = ["", 0];
        this.#remove(entry);
        this.#onChange(entry, outcome);
      }
    }
    this.#sending = null;
  }

  /** @param {Entry} entry */
  #body({ key, client, operation, base }) {
    return { key, client, operation, base, media: this.#clip.media };
  }

  /** @param {string} shelf PREFIX or ASIDE @param {string} key */
  #name(shelf, key) {
    return `${shelf}${this.#clip.media}.${key}`;
  }

  /** @param {string} shelf @returns {Entry[]} */
  #stored(shelf) {
    const names = Object.keys(localStorage).filter((name) => name.startsWith(this.#name(shelf, "")));
    return names.sort().map((name) => JSON.parse(localStorage[name]))
      .filter(({ author }) => !author || author === me.name);
  }

  /** @param {string} shelf @param {Entry} entry */
  #store(shelf, entry) {
    localStorage.setItem(this.#name(shelf, entry.key), JSON.stringify(entry));
  }

  /** @param {Entry} entry */
  #remove(entry) {
    localStorage.removeItem(this.#name(PREFIX, entry.key));
    this.waiting.splice(this.waiting.indexOf(entry), 1);
  }
}
