/** The review queue. It is costly to work out, so it is fetched when the user pauses or asks. */

import { get } from "../../common/api.js";
import { clip, onSync } from "./clip.js";
import { changed } from "./signals.js";
import { view } from "./view.js";

const PAUSE_MILLISECONDS = 900;

/** @type {import("../../common/types.js").Queue | null} */
export let queue = null;
let scheduledFor = -1;
let asked = 0;
let timer = 0;

export async function loadQueue() {
  clearTimeout(timer);
  scheduledFor = clip.version;
  const turn = ++asked;
  const answer = await get("/review", view.queueScope === "clip" ? { clip: clip.id } : {});
  if (turn === asked) queue = answer;
  changed("queue");
  return /** @type {import("../../common/types.js").Queue} */ (answer);
}

/** @param {import("./poses.js").Point} point */
export const isDoubtful = (point) => point.state > 0 && point.score < (queue?.doubtful_below ?? 0);

/** @param {number} person */
export const slipsOf = (person) => queue?.slips.filter((slip) => slip.person === person) ?? [];

function schedule() {
  if (scheduledFor === clip.version || clip.deleted) return;
  scheduledFor = clip.version;
  clearTimeout(timer);
  timer = setTimeout(() => loadQueue().catch(() => (scheduledFor = -1)), PAUSE_MILLISECONDS);
}

onSync(schedule);
schedule();
