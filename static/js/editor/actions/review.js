/** Confirming and moving on, by stride or through the review queue; and judging corrections. */

import { sleep } from "../../common/api.js";
import { clearToasts, toast } from "../../common/dialog.js";
import { address, inOrder } from "../../common/findings.js";
import { frameSpan } from "../../common/format.js";
import { called, joints, nameOf } from "../state/body.js";
import { clip } from "../state/clip.js";
import { loadQueue, slipsOf } from "../state/queue.js";
import { isBehind, save, saved } from "../state/saving.js";
import { absence, canEdit, chosenPerson, isPresent, setView, view } from "../state/view.js";
import { undoable } from "./history.js";
import { confirmFrame, here, scope } from "./labels.js";
import { choosePerson, firstOpenStop, leadTo, nextStop, openClip, span } from "./navigation.js";

/** @import {Finding} from "../../common/types.js" */

/** The longest wait for the frames beside a fix, before the queue is read without them. */
const PATIENCE_MILLISECONDS = 1500;

/** Findings that were opened and left as they were. They come again after the rest. @type {Set<string>} */
const seen = new Set();

/** @param {Pick<Finding, "person" | "frame">} finding */
const nameOfFinding = ({ person, frame }) => `${person}:${frame}`;

const savedSoon = () => Promise.race([saved(), sleep(PATIENCE_MILLISECONDS)]);

export function confirmAndMoveOn() {
  if (view.frame !== view.wanted || view.searching) return; // nobody confirms a frame that they have not seen
  const takesCorrection = view.compare === "split" && chosenPerson()?.layers.corrected;
  if (isPresent() && takesCorrection) save({ type: "accept", layer: "corrected", ...scope(here()) });
  else if (canEdit()) confirmFrame();
  if (view.reviewing) {
    if (slipsOf(view.person).some((slip) => slip.frame === view.frame)) dismissSlip();
    return nextDoubtful();
  }
  const person = chosenPerson();
  let next = nextStop(1);
  for (let away; person && next !== null && (away = absence(person, next)); ) {
    next = away[1] < clip.trim[1] ? away[1] + 1 : null;
  }
  setView({ joint: null });
  if (next !== null) return leadTo(next);
  finishWalk();
}

/** After a person's last keyframe, go on to the next person who has some left, or else to the review. */
async function finishWalk() {
  const row = clip.people.findIndex(({ id }) => id === view.person);
  const next = clip.people.slice(row + 1).find((person) => firstOpenStop(person) !== null);
  if (next) {
    toast(`That was ${called(chosenPerson())}'s last keyframe. Now ${called(next)}.`);
    choosePerson(next.id);
    return leadTo(firstOpenStop(next) ?? view.wanted);
  }
  setView({ tab: "review" });
  await savedSoon();
  const person = chosenPerson();
  const open = person && !isBehind() ? firstOpenStop(person) : null;
  const goBack = () => [setView({ tab: "joints" }), leadTo(open ?? 0)];
  if (open !== null) toast(`That was the last keyframe. Frame ${open} is left.`, { action: ["Go there", goBack] });
  else toast("That was the last keyframe. Next, check the frames in doubt.", { action: ["Review", nextDoubtful] });
}

export function dismissSlip() {
  save({ type: "dismiss_slip", person: view.person, frame: view.frame });
}

export async function nextDoubtful() {
  if (view.searching) return;
  setView({ searching: true });
  const from = view.wanted;
  try {
    const deadline = performance.now() + PATIENCE_MILLISECONDS;
    await savedSoon();
    while (clip.people.some((person) => person.neighbours_pending) && performance.now() < deadline) await sleep(15);
    const findings = inOrder(await loadQueue());
    if (view.wanted !== from) return;
    if (findings.every((finding) => seen.has(nameOfFinding(finding)))) seen.clear();
    const next = findings.find((finding) => !seen.has(nameOfFinding(finding)));
    if (next) return openFinding(next);
    setView({ reviewing: false, tab: "review" });
    toast("Nothing is left in doubt.", view.queueScope === "clip" ? { action: ["Next clip", () => openClip(1)] } : {});
  } finally {
    setView({ searching: false });
  }
}

/** @param {Finding} finding */
export function openFinding(finding) {
  if (finding.clip !== clip.id) return location.assign(address(finding));
  seen.add(nameOfFinding(finding));
  if (!view.reviewing) clearToasts();
  choosePerson(finding.person);
  const joint = joints.findIndex(({ id }) => id === finding.joints[0]);
  setView({ reviewing: true, tab: "review", joint: joint < 0 ? null : joint });
  leadTo(finding.frame);
}

/** What a verdict on the correction would apply to; null if that is a joint, and none is chosen. */
export function judged() {
  const joint = view.reach === "joint" || view.reach === "range" ? view.joint : null;
  return view.reach === "joint" && joint === null ? null : { frames: view.reach === "range" ? span() : here(), joint };
}

/** @param {"accept" | "reject" | "allow"} verdict */
export function judgeCorrection(verdict) {
  const target = judged();
  if (!target) return;
  const { frames, joint } = target;
  const where = `${joint === null ? "" : ` of the ${nameOf(joint)}`} on ${frameSpan(...frames)}.`;
  const verb = { accept: "Accepted", reject: "Rejected", allow: "No longer rejecting" }[verdict];
  const operation = verdict === "accept" ? { type: "accept" } : { type: "reject", rejected: verdict === "reject" };
  undoable(`${verb} the correction${where}`, { ...operation, layer: "corrected", ...scope(frames, joint) });
}
