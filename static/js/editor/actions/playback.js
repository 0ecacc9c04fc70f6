/** Playing the clip by its own timestamps. A frame that is late is passed over, so that the speed stays true. */

import { get } from "../../common/api.js";
import { clip, clipPath } from "../state/clip.js";
import { wantPictures } from "../state/pictures.js";
import { loadPoses } from "../state/poses.js";
import { flush } from "../state/signals.js";
import { reveal } from "../state/timeline.js";
import { setView, view } from "../state/view.js";
import { goTo, isReady, show, span } from "./navigation.js";

export const SPEEDS = [1, 0.5, 0.25, 0.1];
const AHEAD = 10;
/** After a stall, as in a hidden tab, play goes on from where it was. */
const LONGEST_TICK_SECONDS = 0.1;

/** @type {number[] | undefined} */
let times;
let request = 0;

export const pause = () => view.playing && goTo(view.frame);

export async function togglePlay() {
  if (view.playing) return pause();
  setView({ playing: true });
  try {
    times ??= (await get(`${clipPath}/times`)).times;
  } finally {
    if (times) play(times);
    else pause();
  }
}

export function toggleLoop() {
  setView({ loop: !view.loop, range: view.loop ? view.range : span() });
  if (view.loop && !view.playing) togglePlay();
}

/** @param {number[]} times */
function play(times) {
  const limits = () => (view.loop && view.range) || clip.trim;
  let due = view.wanted < limits()[0] || view.wanted >= limits()[1] ? limits()[0] : view.wanted;
  let clock = times[due];
  /** The last frame shown in this pass; the clock starts with the first. */
  let shown = -1;
  let before = 0;

  const tick = (/** @type {number} */ now) => {
    if (!view.playing) return;
    const [first, last] = limits();
    if (shown >= 0) clock += Math.min((now - before) / 1000, LONGEST_TICK_SECONDS) * view.speed;
    before = now;
    while (due < last && times[due + 1] <= clock) due += 1;
    if (due < first || clock >= times[last] + 1 / clip.fps) {
      if (due >= first && !view.loop) return goTo(last);
      [due, clock, shown] = [first, times[first], -1];
    }
    const coming = Array.from({ length: AHEAD }, (_, ahead) => due + ahead);
    wantPictures(coming.map((frame) => (frame > last && view.loop ? first + frame - last - 1 : frame)));
    loadPoses(due);
    loadPoses(due + clip.block / 2);
    let frame = due;
    while (shown >= 0 && frame > shown && !isReady(frame)) frame -= 1;
    if (frame > shown && isReady(frame)) {
      shown = view.wanted = frame;
      reveal(frame);
      show(frame);
      flush();
    }
    request = requestAnimationFrame(tick);
  };
  cancelAnimationFrame(request);
  request = requestAnimationFrame(tick);
}
