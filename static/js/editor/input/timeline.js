/** The pointer on the timeline: drag to move, Shift-drag to mark a range, the wheel to zoom. */

import { byId } from "../../common/dom.js";
import { clamp } from "../../common/format.js";
import { choosePerson, goTo } from "../actions/navigation.js";
import { clip } from "../state/clip.js";
import {
  GUTTER, ROW, RULER, frameAt, frameWidth, scrollTimeline, timeline, xOf, zoomTimeline,
} from "../state/timeline.js";
import { setView } from "../state/view.js";
import { wheelPixels } from "./pointer.js";

export function listenToTimeline() {
  const element = byId("timeline");
  /** @type {((event: PointerEvent) => void) | null} */
  let dragging = null;

  element.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    choosePerson(clip.people[Math.floor((down.offsetY - RULER) / ROW)]?.id);
    if (down.offsetX < GUTTER) return;
    const anchor = frameAt(down.offsetX);
    dragging = (event) => {
      const frame = frameAt(clamp(event.offsetX, GUTTER, xOf(timeline.first + timeline.frames) - 1));
      if (down.shiftKey) setView({ range: [Math.min(anchor, frame), Math.max(anchor, frame)] });
      goTo(frame);
    };
    element.setPointerCapture(down.pointerId);
    dragging(down);
  });
  element.addEventListener("pointermove", (event) => dragging?.(event));
  element.addEventListener("lostpointercapture", () => (dragging = null));
  element.addEventListener("wheel", (event) => {
    if (event.offsetX < GUTTER) return; // there the wheel scrolls the rows
    event.preventDefault();
    const [across, down] = [event.deltaX, event.deltaY].map((delta) => wheelPixels(event, delta));
    const sideways = event.shiftKey || Math.abs(across) > Math.abs(down);
    if (sideways) scrollTimeline(timeline.first + (across || down) / frameWidth());
    else zoomTimeline(Math.exp(-down * 0.003), frameAt(event.offsetX));
  }, { passive: false });
}
