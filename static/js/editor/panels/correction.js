/** The corrected layer: making it, comparing it with the tracked one, and judging it. */

import { button, h, segments } from "../../common/dom.js";
import { count, frameSpan } from "../../common/format.js";
import { isActive } from "../../common/jobs.js";
import { here } from "../actions/labels.js";
import { span } from "../actions/navigation.js";
import { startJob } from "../actions/people.js";
import { judgeCorrection } from "../actions/review.js";
import { everyJoint, nameOf } from "../state/body.js";
import { clip } from "../state/clip.js";
import { layerAt } from "../state/poses.js";
import { chosenPerson, setView, view } from "../state/view.js";
import { commandButton } from "./controls.js";

/** A smaller shift, in pixels, is not counted as a move. */
const STILL = 0.5;

/** @type {"joint" | "frame" | "range"} */
let reach = "frame";

function summary() {
  const [tracked, corrected] = ["tracked", "corrected"].map((name) => layerAt(view.person, name));
  if (!tracked || !corrected) return "";
  const moved = everyJoint.filter((joint) =>
    Math.hypot(tracked.pose[joint].x - corrected.pose[joint].x, tracked.pose[joint].y - corrected.pose[joint].y) > STILL);
  const rejected = corrected.rejected.filter(Boolean).length;
  return `On this frame it moves ${count(moved.length, "joint")}${rejected ? `; ${rejected} rejected` : ""}.`;
}

function judging() {
  const frames = reach === "range" ? span() : here();
  const joint = reach === "joint" ? view.joint : null;
  const disabled = reach === "joint" && joint === null;
  const choose = (/** @type {typeof reach} */ chosen) => {
    reach = chosen;
    setView({});
  };
  const verdict = (/** @type {"accept" | "reject" | "allow"} */ kind, /** @type {string} */ text) =>
    button(text, () => judgeCorrection(kind, frames, joint), { disabled });
  const target = `${joint === null ? "All joints" : `The ${nameOf(joint)}`} on ${frameSpan(...frames)}.`;
  return [
    h("h3", {}, "Accept or reject"),
    segments("Reach", [["joint", "Joint"], ["frame", "Frame"], ["range", "Range"]], reach, choose),
    h("p", { class: "muted" }, disabled ? "Choose a joint first." : target),
    h("div", { class: "row" }, verdict("accept", "Accept"), verdict("reject", "Reject"), verdict("allow", "Unreject")),
  ];
}

export function correctionPanel() {
  const person = chosenPerson();
  if (!person?.layers.tracked) return h("p", { class: "muted" }, "Correction refines a tracked pose. Track this person first.");
  const { corrected } = person.layers;
  const busy = clip.jobs.some((job) => isActive(job) && job.kind === "correct");
  const learnt = `The correction learnt from the clip${corrected?.from_labels ? " and your keyframes" : " alone"}.`;
  /** @type {[typeof view.compare, string][]} */
  const views = [["off", "Current"], ["overlay", "Overlaid"], ["split", "Side by side"]];
  return [
    h("p", {}, corrected ? `${learnt} ${summary()}` : "There is no correction yet."),
    button(corrected ? "Correct again, with my keyframes" : "Correct", () => startJob("correct", { person: person.id }), { disabled: busy }),
    h("h3", {}, "Compare"),
    segments("Compare", views, view.compare, (compare) => setView({ compare })),
    view.compare === "overlay" && h("p", { class: "muted" }, "Tracked is dashed white, corrected is green."),
    commandButton("boxes", "Part boxes"),
    corrected && judging(),
  ].flat();
}
