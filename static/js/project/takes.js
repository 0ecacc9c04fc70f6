/**
 * Recordings that are not clips yet. Each second of one goes into the browser's storage, so that a crash loses no more
 * than that. The tab that deals with a recording holds a lock on it, which the browser frees when the tab is gone.
 */

import { me } from "../common/account.js";
import { openDialog } from "../common/dialog.js";
import { button, h, iconButton, saveCopy } from "../common/dom.js";

const STORE = "chunks";

/** Those that an earlier visit left behind. @type {Set<File>} */
const found = new Set();
/** @type {Promise<IDBDatabase> | undefined} */
let database;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const answer = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

/** Resolves once it is committed. @template T @param {(store: IDBObjectStore) => IDBRequest<T>} use */
async function transact(use) {
  database ??= answer(Object.assign(indexedDB.open("posemend.recordings"), {
    /** @this {IDBOpenDBRequest} */
    onupgradeneeded() {
      this.result.createObjectStore(STORE);
    },
  }));
  const transaction = (await database).transaction(STORE, "readwrite");
  const request = use(transaction.objectStore(STORE));
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  return request.result;
}

/** A key is [owner, name, place], as others may use this browser too. @param {string[]} name or none, for all */
const keysOf = (...name) => IDBKeyRange.bound([me.name, ...name], [me.name, ...name, []]);

/** Resolves when this tab has the lock, which it then keeps. @param {string} name @returns {Promise<void>} */
const claim = (name) => new Promise((resolve) => {
  navigator.locks.request(`posemend.recording.${name}`, () => new Promise(() => resolve()));
});

/** @param {string} name @param {Blob[]} chunks */
export function asFile(name, chunks) {
  return new File(chunks, `${name}.${chunks[0]?.type.includes("mp4") ? "mp4" : "webm"}`);
}

/** Begin a recording. `keep` stores its next chunk, and fails if the browser has no room. */
export function newTake() {
  const name = `Recording ${new Date().toLocaleString("sv").replaceAll(":", ".")}`;
  const claimed = claim(name);
  let place = 0;
  const keep = (/** @type {Blob} */ chunk) =>
    claimed.then(() => transact((store) => store.put(chunk, [me.name, name, place++])));
  return { name, keep };
}

/** @param {File} file a recording that is a clip now, or is not wanted */
export const forget = (file) => transact((store) => store.delete(keysOf(file.name.replace(/\.\w+$/, ""))));

/** @param {() => void} onChange called for each recording that no open tab deals with, now or later */
export async function findLeftovers(onChange) {
  if (!navigator.locks) return; // a page on plain HTTP, which is lent no camera either
  const keys = /** @type {[string, string, number][]} */ (await transact((store) => store.getAllKeys(keysOf())));
  new Set(keys.map(([, name]) => name)).forEach(async (name) => {
    await claim(name);
    const chunks = await transact((store) => store.getAll(keysOf(name)));
    if (chunks.length) found.add(asFile(name, chunks));
    onChange();
  });
}

/** @param {(file: File) => void} add @param {() => void} onChange */
export function leftoverRows(add, onChange) {
  return [...found].map((file) => {
    const settle = (/** @type {(file: File) => unknown} */ how) => async () => {
      found.delete(file);
      await how(file);
      onChange();
    };
    const discard = () => openDialog({
      title: `Discard ${file.name}?`,
      body: h("p", {}, "Unless you have saved a copy, there is no other."),
      action: "Discard",
      danger: true,
      submit: settle(forget),
    });
    return h("li", { class: "job", "data-key": file.name },
      h("div", {}, `${file.name} (${(file.size / 1e6).toFixed(1)} MB)`,
        h("span", { class: "muted" }, "It was cut off before it became a clip, and this browser kept it.")),
      button("Add the clip", settle(add), { class: "primary" }),
      button("Save a copy", () => saveCopy(file)),
      iconButton("close", `Discard ${file.name}`, discard));
  });
}
