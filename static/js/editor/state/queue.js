/** The review queue. It is costly to work out, so only its slips are fetched while it is not on screen. */

import { get } from "../../common/api.js";
import { clip, onSync } from "./clip.js";
import { changed, watch } from "./signals.js";
import { view } from "./view.js";

/** @import {Finding, Queue} from "../../common/types.js" */

/** A joint that is less sure than this stands out. */
export const DOUBTFUL = 0.8;
const PAUSE_MILLISECONDS = 900;

/** @type {Queue | null} */
export let queue = null;
/** @type {Finding[]} */
let slips = [];
/** What the latest request saw. Slips follow from edits alone, and the queue from the machine's results too. */
let known = { revision: 0, version: -1 };
let scheduledFor = -1;
let asked = 0;
let timer = 0;
let shown = false;

export async function loadQueue(whole = true) {
  clearTimeout(timer);
  [timer, known] = [0, { revision: clip.revision, version: whole ? clip.version : -1 }];
  const turn = ++asked;
  const ofProject = whole && view.queueScope === "project";
  /** @type {Queue} */
  const answer = await get("/review", { ...(!ofProject && { clip: clip.id }), ...(!whole && { limit: 0 }) });
  if (turn === asked) [queue, slips] = [whole ? answer : null, answer.slips];
  changed("queue");
  return answer;
}

/** @param {import("./poses.js").Point} point */
export const isDoubtful = (point) => point.state > 0 && point.score < DOUBTFUL;

/** @param {number} person */
export const slipsOf = (person) => slips.filter((slip) => slip.person === person);

const refresh = () => loadQueue(shown).catch(() => (known = { revision: -1, version: -1 }));
const isFresh = () => (shown ? known.version === clip.version : known.revision === clip.revision);

/** Slips wait for a pause in the edits. A list on screen must not, as that may be far off. */
function schedule() {
  if (isFresh() || clip.deleted || (timer && (shown || scheduledFor === clip.revision))) return;
  scheduledFor = clip.revision;
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE_MILLISECONDS);
}

watch(["view"], () => {
  const before = shown;
  shown = view.tab === "review";
  if (shown && !before && !isFresh()) refresh();
});
onSync(schedule);
schedule();
