/** The clip as the server has it, kept up to date by asking what changed since the last version. */

import { ApiError, get } from "../../common/api.js";
import { byId } from "../../common/dom.js";
import { isActive } from "../../common/jobs.js";
import { changed } from "./signals.js";

/** @import {Clip, Comment, Edit, Job, Skeleton, Span} from "../../common/types.js" */

/**
 * @typedef {object} Person
 * @property {number} id
 * @property {number} number
 * @property {Span[]} away
 * @property {Span[]} stale
 * @property {boolean} propagating
 * @property {boolean} neighbours_pending
 * @property {Record<string, {run: number, settings: Record<string, string>, from_labels: boolean}>} layers
 * @property {{block: number, version: number, marks: string, doubts: number[]}[]} summaries
 */
/**
 * @typedef {Clip & {version: number, revision: number, block: number, body: Skeleton, detectable: boolean,
 *   people: Person[], jobs: Job[], undo: Edit | null, redo: Edit | null, comments: Comment[]}} ClipState
 */
/** @typedef {{marks: Uint8Array, doubts: Uint16Array}} Row a Mark, and wrong joints in tenths, for each frame */

export const Mark = { EMPTY: 0, MACHINE: 1, PARTLY_HUMAN: 2, ACCEPTED: 3, FIXED: 4 };
const POLL_MILLISECONDS = { busy: 350, idle: 1500 };

export const clipPath = `/clips/${byId("editor").dataset.clip}`;
/** @type {ClipState} */
export let clip = await get(clipPath);
/** By person id. @type {Map<number, Row>} */
export const rows = new Map();
/** The version in which each block of frames last changed. @type {Map<number, number>} */
export const blockVersions = new Map();
/** Why the last request for news failed, if it did. */
export let trouble = "";

/** @type {(() => void)[]} */
const listeners = [];
/** @type {Promise<void> | null} */
let syncing = null;
let timer = 0;

/** Call `listener` after every update, before anything is drawn. @param {() => void} listener */
export const onSync = (listener) => listeners.push(listener);

/** @param {ClipState} state */
function adopt(state) {
  for (const id of rows.keys()) if (!state.people.some((person) => person.id === id)) rows.delete(id);
  for (const person of state.people) {
    const row = rows.get(person.id) ?? { marks: new Uint8Array(state.frames), doubts: new Uint16Array(state.frames) };
    rows.set(person.id, row);
    for (const { block, version, marks, doubts } of person.summaries.splice(0)) {
      row.marks.set([...marks].map(Number), block * state.block);
      row.doubts.set(doubts, block * state.block);
      blockVersions.set(block, Math.max(version, blockVersions.get(block) ?? 0));
    }
  }
  if (JSON.stringify(state) !== JSON.stringify(clip)) changed("clip");
  clip = state;
  for (const listener of listeners) listener();
}

/** @param {boolean} wait */
async function fetchNews(wait) {
  const before = trouble;
  try {
    /** @type {ClipState} */
    let state = await get(clipPath, { since: clip.version, wait });
    if (state.people.some((person) => !rows.has(person.id))) state = await get(clipPath);
    if (state.media !== clip.media) throw new ApiError("This address now serves another project", 409);
    // Everything on the page rests on the skeleton, and a reload loses nothing.
    if (JSON.stringify(state.body) !== JSON.stringify(clip.body)) return location.reload();
    trouble = "";
    if (state.version >= clip.version) adopt(state);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    trouble = error.message;
  }
  if (trouble !== before) changed("saving");
}

function schedule() {
  clearTimeout(timer);
  const urgent = !trouble && clip.people.some((person) => person.neighbours_pending);
  const busy = clip.jobs.some(isActive) || clip.people.some((person) => person.propagating);
  const poll = () => {
    syncing ??= fetchNews(urgent).finally(() => {
      syncing = null;
      schedule();
    });
  };
  timer = setTimeout(poll, urgent ? 0 : POLL_MILLISECONDS[busy ? "busy" : "idle"]);
}

/** Catch up with the server now. */
export async function sync() {
  await fetchNews(false);
  schedule();
}

adopt(clip);
schedule();
