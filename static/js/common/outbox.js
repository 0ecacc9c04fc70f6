/**
 * Edits on their way to the server. Each is in the browser's storage from the moment it is made until the server has
 * committed it, so a reload, a closed tab or a server that is away loses none. They are sent in order, one at a time.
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
const RETRY_MILLISECONDS = 1000;
/** The server will never take such an edit, so trying again would only hold up the rest. */
const REFUSED = [400, 413, 422];

/** @param {import("./types.js").Clip} clip */
const prefix = (clip) => `${PREFIX}${clip.media}.`;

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
    new Outbox(clip, (entry, outcome) => {
      const earlier = `An earlier edit of ${clip.name}`;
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
    const names = Object.keys(localStorage).filter((name) => name.startsWith(prefix(clip)));
    /** @type {Entry[]} */
    this.waiting = names.sort().map((name) => JSON.parse(localStorage[name]))
      .filter(({ author }) => !author || author === me.name);
    this.#lastStamp = Math.max(0, ...this.waiting.map((entry) => parseInt(entry.key)));
    this.drained();
  }

  /** @param {Entry["operation"]} operation @param {number | null} base @param {unknown} [preview] */
  add(operation, base, preview) {
    this.#lastStamp = Math.max(Date.now(), this.#lastStamp + 1);
    const entry = { key: `${this.#lastStamp}-${CLIENT}`, client: CLIENT, author: me.name, operation, base, preview };
    this.waiting.push(entry);
    this.drained();
    this.#onChange();
    localStorage.setItem(prefix(this.#clip) + entry.key, JSON.stringify(entry)); // last, as storage can be full
    return entry;
  }

  /** Resolves once nothing is waiting. */
  async drained() {
    if (this.waiting.length) await (this.#sending ??= this.#sendAll());
  }

  async #sendAll() {
    while (this.waiting.length) {
      const entry = this.waiting[0];
      const { key, client, operation, base } = entry;
      const body = { key, client, operation, base, media: this.#clip.media };
      const outcome = await post(`/clips/${this.#clip.id}/edits`, body).catch((error) => error);
      if (outcome instanceof Error && !(outcome instanceof ApiError && REFUSED.includes(outcome.status))) {
        this.trouble = outcome.message;
        this.#onChange();
        await sleep(RETRY_MILLISECONDS);
      } else {
        this.trouble = "";
        localStorage.removeItem(prefix(this.#clip) + key);
        this.#onChange(this.waiting.shift(), outcome);
      }
    }
    this.#sending = null;
  }
}
