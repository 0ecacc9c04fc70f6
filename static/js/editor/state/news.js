/** Keeping up with the server. One request says what changed since the last version, and brings the poses that did. */

import { ApiError, get, sleep } from "../../common/api.js";
import { isActive } from "../../common/jobs.js";
import { adopt, clip, clipPath, rows } from "./clip.js";
import { mergeNews, watchedBlocks } from "./poses.js";
import { changed } from "./signals.js";
import { isStale, view } from "./view.js";

/** @import {ClipState} from "./clip.js" */

const PAUSE_MILLISECONDS = { busy: 350, soon: 1500, idle: 3000 };

/** Why the last request for news failed, if it did. */
export let trouble = "";

let answeredAt = performance.now();
let polling = false;
/** Whether an edit was saved since the last request went out. */
let edited = false;
/** @type {Promise<void> | null} */
let due = null;
let timer = 0;

/** @param {boolean} filled whether the server first waits, briefly, for the frames beside the latest edits */
async function fetchNews(filled) {
  const [before, since, { blocks, layers }] = [trouble, clip.version, watchedBlocks()];
  edited = false;
  try {
    /** @type {ClipState} */
    let state = await get(clipPath, { since, filled, blocks: blocks.join(), layers });
    const newcomer = state.people.some((person) => !rows.has(person.id));
    if (newcomer) state = await get(clipPath);
    if (state.media !== clip.media) throw new ApiError("This address now serves another project", 409);
    // The whole page rests on the skeleton, and on versions that only a restored backup lowers. A reload loses nothing.
    if (JSON.stringify(state.body) !== JSON.stringify(clip.body) || state.version < since) {
      location.reload();
      await sleep(PAUSE_MILLISECONDS.idle);
    } else if (state.version >= clip.version) {
      if (!newcomer) mergeNews(state, blocks, layers);
      adopt(state);
    }
    trouble = "";
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    trouble = error.message;
  } finally {
    answeredAt = performance.now();
  }
  if (trouble !== before) changed("saving");
}

/** How long after an answer the next is worth asking for. */
function pause() {
  if (document.hidden) return Infinity;
  if (trouble) return PAUSE_MILLISECONDS.soon;
  if (edited || clip.people.some((person) => person.neighbours_pending)) return 0;
  const filling = clip.people.filter((person) => person.propagating);
  const awaited = clip.jobs.some(isActive) || filling.some((person) => isStale(person, view.wanted));
  return PAUSE_MILLISECONDS[awaited ? "busy" : filling.length ? "soon" : "idle"];
}

/** The pause is worked out again and again, as the user may step onto a frame that is being filled. */
function poll() {
  clearTimeout(timer);
  if (polling) return;
  const left = answeredAt + pause() - performance.now();
  if (left > 0) return void (timer = setTimeout(poll, Math.min(left, PAUSE_MILLISECONDS.busy)));
  polling = true;
  fetchNews(pause() === 0).finally(() => {
    polling = false;
    poll();
  });
}

/** An edit that the screen shows already was saved. What is news is only the frames that follow from it. */
export function awaitFill() {
  edited = true;
  poll();
}

/** Catch up with the server now. Calls that come together share a request. */
export const sync = () => (due ??= sleep(0).then(async () => {
  due = null;
  await fetchNews(false);
  poll();
}));

poll();
