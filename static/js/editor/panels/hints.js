/** The line above the stage that says what to do next, and the notices on it. */

import { can } from "../../common/account.js";
import { LOGGED_OUT } from "../../common/api.js";
import { button, h, spacer } from "../../common/dom.js";
import { capital, count } from "../../common/format.js";
import { isActive, jobStatus } from "../../common/jobs.js";
import { settleConflicts } from "../actions/history.js";
import { swapHere } from "../actions/labels.js";
import { nextStop } from "../actions/navigation.js";
import { gapHere, startJob } from "../actions/people.js";
import { dismissSlip } from "../actions/review.js";
import { called, joints, nameOf, noun, order, pairs } from "../state/body.js";
import { looksSmall } from "../state/camera.js";
import { clip } from "../state/clip.js";
import { trouble } from "../state/news.js";
import { failures } from "../state/pictures.js";
import { currentPose, isHuman, missingJoints, promptedJoint } from "../state/poses.js";
import { isDoubtful, slipsOf } from "../state/queue.js";
import { conflicts, isBehind, outbox, save } from "../state/saving.js";
import {
  absence, chosenPerson, isPicking, isReadOnly, isStale, isTrimmedOff, options, setView, view,
} from "../state/view.js";
import { commandButton, keyCap } from "./controls.js";
import { stuckEdit } from "./unsaved.js";

/** @import {Child} from "../../common/dom.js" */
/** @import {Person} from "../state/clip.js" */

/** @param {Child[]} parts */
const line = (...parts) => h("p", { class: "cut", id: "advice" }, ...parts);

/** On a frame with no pose, clicking the joints is one of several ways on. @param {Child[]} click */
function blankAdvice(click) {
  const tracking = clip.jobs.find((job) => job.kind === "track" && isActive(job));
  if (tracking) return line(`Tracking: ${jobStatus(tracking)}. Wait for it, or click `, ...click);
  const track = () => startJob("track", { person: view.person });
  return [
    line("No pose here. Click ", ...click, clip.detectable && [" · ", keyCap("track-tool"), " picks someone to track"]),
    gapHere()
      ? commandButton("skip-gap", ["They are away", keyCap("skip-gap")])
      : clip.detectable && button("Track the clip", track),
  ];
}

/** @param {number} joint */
function prompt(joint) {
  const left = missingJoints().length;
  const click = [view.placeOccluded ? "the occluded " : "the ", h("strong", {}, nameOf(joint))];
  if (left === joints.length && !view.anew && (clip.detectable || gapHere())) return blankAdvice(click);
  // The machine's pose lacks joints mostly where the picture ends, and Enter marks them all as out of frame.
  if (view.joint === null && !view.placeOccluded && currentPose().some((point) => point.state && !isHuman(point))) {
    return line("Drag what is wrong · Click ", click, " if in view · ", keyCap("confirm"),
      ` marks ${left > 1 ? `the missing ${left}` : "it"} out of frame`);
  }
  return line("Click ", click, left > 1 && ` (${left} to go)`, " · ",
    keyCap("occluded"), " occluded · ", keyCap("outside"), " out of frame",
    view.anew && [" · ", keyCap("escape"), " shows the machine's points again"]);
}

/** @param {import("../../common/types.js").Finding} slip */
function slipAdvice(slip) {
  const flagged = pairs.map(([left]) => left).filter((joint) => slip.joints.includes(joints[joint].id));
  // When most pairs look swapped, so are the rest, whose joints are too close together to tell.
  const whole = 2 * flagged.length >= pairs.length;
  const swap = () => swapHere(whole ? pairs.flat() : flagged);
  return [
    line(h("span", { class: "bad", title: slip.message }, slip.message)),
    slip.kind === "swapped" && button(whole ? "Swap the pose" : "Swap them", swap),
    button("It is right", dismissSlip),
  ];
}

const zoomAdvice = () => !options.follow && looksSmall(currentPose()) && [" · ", keyCap("follow"), " zooms in"];

/** Whether the pose on screen is about to follow from the latest edits. @param {Person} person */
function isGuessDue(person) {
  const working = person.neighbours_pending || (person.propagating && isStale(person, view.frame));
  return (working || isBehind()) && !outbox.trouble && !currentPose().some(isHuman);
}

/** What to know of the machine's pose before mending it. @param {Person} person */
function caveat(person) {
  const points = currentPose().filter((point) => point.state);
  if (isGuessDue(person)) return h("span", { class: "late muted" }, " · a newer guess is coming");
  const tracked = points.every(({ source }) => source === "tracked" || source === "corrected");
  const lost = clip.detectable && tracked && points.every(isDoubtful);
  return lost && [` · Wrong ${noun}? `, keyCap("track-tool"), " picks another"];
}

/** Joints stay out of frame from an earlier keyframe, and a missing point is easy to overlook. @param {number[]} out */
function stillOut(out) {
  const names = [h("strong", {}, nameOf(out[0])), out.length > 1 && ` and ${out.length - 1} more`];
  return [
    line("Drag what is wrong · ", keyCap("confirm"), " keeps the ", names, " out of frame"),
    button("It is back in view", () => setView({ joint: out[0] })),
  ];
}

function advice() {
  const [person, prompted] = [chosenPerson(), promptedJoint()];
  const slip = slipsOf(view.person).find(({ frame }) => frame === view.frame);
  if (view.frame < 0 || view.playing) return line();
  if (isReadOnly()) return line(`This is the blind pass of ${clip.assignment?.user}. You can comment on it.`);
  if (isPicking()) {
    const whom = view.tool === "add" || !person ? `the ${noun} to add` : `whom to track as ${called(person)}`;
    return line(`Click ${whom}, or draw a box around them · `,
      keyCap("confirm"), " picks at the dot · ", keyCap("escape"), " cancels");
  }
  if (isTrimmedOff()) return line("This frame is trimmed off. Clip › Trim brings it back.");
  if (!person) return line(`There is no ${noun} in this clip yet. Add one on the right.`);
  if (absence(person)) {
    return [line(`${capital(called(person))} is away here.`), commandButton("enters", "Enters here")];
  }
  if (view.hidden) return line("The poses are hidden · ", keyCap("hide"), " shows them");
  if (view.compare === "split") return line("Comparing layers · ", keyCap("compare"), " goes back to editing");
  if (prompted !== null && view.joint === null && !view.anew && isGuessDue(person)) {
    return line("A guess for this frame is coming. Wait for it, or click the ", h("strong", {}, nameOf(prompted)));
  }
  if (prompted !== null) return prompt(prompted);
  if (slip) return slipAdvice(slip);
  if (view.reviewing) {
    return [
      line("Fix what is wrong · ", keyCap("confirm"), " accepts · ", keyCap("doubtful"), " skips", zoomAdvice()),
      button("Stop reviewing", () => setView({ reviewing: false })),
    ];
  }
  const pose = currentPose();
  const out = order.filter((joint) => !pose[joint].state && !isHuman(pose[joint]));
  if (out.length) return stillOut(out);
  if (!pose.every(isHuman)) {
    return line("Drag what is wrong, then press ", keyCap("confirm"), zoomAdvice(), caveat(person));
  }
  if (nextStop(1) !== null) return line("This frame is reviewed · ", keyCap("confirm"), " moves on");
  return line("This frame is reviewed, and is the last · ", keyCap("doubtful"), " checks the frames in doubt");
}

export function hint() {
  const legend = { "human left": "left", "human right": "right", human: "yours", "": "machine", doubt: "in doubt" };
  const entries = Object.entries(legend).map(([kind, text]) => h("span", {}, h("i", { class: `dot ${kind}` }), text));
  return [h("div", { class: "row" }, advice()), spacer(), h("div", { class: "legend" }, entries)];
}

/** @param {Child[]} parts */
const notice = (...parts) => h("div", { class: "card row wrap", role: "alert" }, ...parts);

export function notices() {
  const away = outbox.trouble || trouble;
  const behind = view.frame >= 0 && view.frame !== view.wanted;
  const failure = failures.get(view.wanted);
  const lost = conflicts.length === 1 ? `“${conflicts[0].caption}”` : count(conflicts.length, "edit");
  return [
    conflicts.length > 0 && notice(
      h("span", {}, h("b", { class: "bad" }, "Conflict. "),
        `Another tab or person changed the same joints before your ${lost}. `,
        "Theirs is shown; the history keeps both."),
      button("Use mine", () => settleConflicts(true)),
      button("Keep theirs", () => settleConflicts(false))),
    clip.deleted && notice("This clip is in the bin.",
      can("reviewer") && button("Bring back", () => save({ type: "set_clip", deleted: false }))),
    outbox.stuck && notice(...stuckEdit(outbox.stuck)),
    away && !outbox.stuck && (behind || away !== LOGGED_OUT) // which has a banner of its own
      && notice(`${away}. Your edits are kept in this browser, and are sent as soon as they can be.`,
        behind && ` The picture is still frame ${view.frame}.`),
    !away && failure && notice(h("span", { class: "bad" }, `Frame ${view.wanted} cannot be shown. ${failure}`)),
    !away && !failure && view.frame < 0 && h("p", { class: "card" }, "Loading…"),
    view.searching && h("p", { class: "card late" }, "Finding the next frame in doubt…"),
    !away && !failure && behind && h("p", { class: "card late" }, `Loading frame ${view.wanted}…`),
  ];
}
