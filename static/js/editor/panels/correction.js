/** The corrected layer: making it, comparing it with the tracked one, and judging it. */

import { button, captioned, h, segments, select } from "../../common/dom.js";
import { count, frameSpan } from "../../common/format.js";
import { isActive } from "../../common/jobs.js";
import { setCompare } from "../actions/navigation.js";
import { startJob } from "../actions/people.js";
import { judged } from "../actions/review.js";
import { nameOf, noun } from "../state/body.js";
import { distance } from "../state/camera.js";
import { clip } from "../state/clip.js";
import { layerAt } from "../state/poses.js";
import { chosenPerson, setView, view } from "../state/view.js";
import { commandButton } from "./controls.js";

/** A smaller shift, in pixels, is not counted as a move. */
const STILL = 0.5;

const METHODS = {
  "Double pass": { mode: "double", together: true },
  "Single pass": { mode: "single", together: true },
  "Double pass, each part alone": { mode: "double", together: false },
  "Single pass, each part alone": { mode: "single", together: false },
};
let method = Object.keys(METHODS)[0];

function summary() {
  const [tracked, corrected] = ["tracked", "corrected"].map((name) => layerAt(view.person, name));
  if (!tracked || !corrected) return "";
  const moved = tracked.pose.filter((point, joint) => distance(point, corrected.pose[joint]) > STILL);
  const rejected = corrected.rejected.filter(Boolean).length;
  return `On this frame it moves ${count(moved.length, "joint")}${rejected ? `; ${rejected} rejected` : ""}.`;
}

function judging() {
  const target = judged();
  const what = target && (target.joint === null ? "All joints" : `The ${nameOf(target.joint)}`);
  const choose = (/** @type {typeof view.reach} */ reach) => setView({ reach });
  return [
    h("h3", {}, "Accept or reject"),
    segments("Reach", [["joint", "Joint"], ["frame", "Frame"], ["range", "Range"]], view.reach, choose),
    h("p", { class: "muted" }, target ? `${what} on ${frameSpan(...target.frames)}.` : "Choose a joint first."),
    h("div", { class: "row" },
      commandButton("accept-correction", "Accept"),
      commandButton("reject-correction", "Reject"),
      commandButton("allow-correction", "Unreject")),
  ];
}

export function correctionPanel() {
  const person = chosenPerson();
  if (!person?.layers.tracked) {
    return h("p", { class: "muted" }, clip.detectable
      ? `Track this ${noun} first, to have poses to correct.`
      : "No tracker knows this skeleton, so there is nothing to correct. Your keyframes fill the frames between.");
  }
  const { corrected } = person.layers;
  const busy = clip.jobs.some((job) => isActive(job) && job.kind === "correct");
  const correct = () => startJob("correct", { person: person.id, ...Reflect.get(METHODS, method) });
  const learnt = `The correction learnt from the clip${corrected?.from_labels ? " and your keyframes" : " alone"}.`;
  /** @type {[typeof view.compare, string][]} */
  const views = [["off", "Current"], ["overlay", "Overlaid"], ["split", "Side by side"]];
  return [
    h("p", {}, corrected ? `${learnt} ${summary()}` : "There is no correction yet."),
    h("h3", {}, "Compare"),
    segments("Compare", views, view.compare, setCompare),
    view.compare === "overlay" && h("p", { class: "muted" }, "Tracked is dashed white, corrected is green."),
    commandButton("boxes", "Part boxes"),
    corrected && judging(),
    h("h3", {}, "Run"),
    select(captioned(Object.keys(METHODS)), method, (chosen) => (method = chosen), { "aria-label": "Method" }),
    button(corrected ? "Correct again, with my keyframes" : "Correct", correct, { disabled: busy }),
  ].flat();
}
