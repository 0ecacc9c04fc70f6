/** The clip as the server has it. `news.js` keeps it up to date. */

import { get } from "../../common/api.js";
import { byId } from "../../common/dom.js";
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
 * @property {{block: number, version: number, marks: string, doubts: number[],
 *   poses?: import("./poses.js").Values}[]} summaries
 */
/**
 * @typedef {Clip & {version: number, revision: number, block: number, body: Skeleton, detectable: boolean,
 *   people: Person[], jobs: Job[], undo: Edit | null, redo: Edit | null, comments: Comment[]}} ClipState
 */
/** @typedef {{marks: Uint8Array, doubts: Uint16Array}} Row a Mark, and wrong joints in tenths, for each frame */

export const Mark = { EMPTY: 0, MACHINE: 1, PARTLY_HUMAN: 2, ACCEPTED: 3, FIXED: 4 };

export const clipPath = `/clips/${byId("editor").dataset.clip}`;
/** @type {ClipState} */
export let clip = await get(clipPath);
/** By person id. @type {Map<number, Row>} */
export const rows = new Map();
/** The version in which each block of frames last changed. @type {Map<number, number>} */
export const blockVersions = new Map();

/** @type {(() => void)[]} */
const listeners = [];

/** Call `listener` after every update, before anything is drawn. @param {() => void} listener */
export const onSync = (listener) => listeners.push(listener);

/** @param {ClipState} state */
export function adopt(state) {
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

adopt(clip);
