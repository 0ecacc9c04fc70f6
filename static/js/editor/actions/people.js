/** Whole people: tracking, adding, presence and identity. */

import { get, post } from "../../common/api.js";
import { detectorChoice } from "../../common/detectors.js";
import { openDialog, toast } from "../../common/dialog.js";
import { field, h, select } from "../../common/dom.js";
import { capital, count, frameSpan } from "../../common/format.js";
import { finished } from "../../common/jobs.js";
import { called, noun } from "../state/body.js";
import { Mark, clip, clipPath, rows } from "../state/clip.js";
import { sync } from "../state/news.js";
import { releasePose } from "../state/poses.js";
import { save, saved } from "../state/saving.js";
import { absence, setView, view } from "../state/view.js";
import { undoable } from "./history.js";
import { choosePerson, leadTo } from "./navigation.js";

/** @import {Person} from "../state/clip.js" */
/** @import {Span} from "../../common/types.js" */

/** Start a job, once it can see every edit so far. @param {string} kind @param {object} settings */
export async function startJob(kind, settings) {
  releasePose(); // its result is to be seen
  await saved();
  const job = await post(`${clipPath}/${kind}`, settings);
  await sync();
  return job;
}

/** @param {Person} person */
export async function trackWith(person) {
  const settings = { person: person.id, detector: /** @type {string | null} */ (null) };
  const choice = detectorChoice(await get("/models"), null, (detector) => (settings.detector = detector));
  const body = [field("Tracker", choice), h("p", { class: "muted" }, "Your labels stay as they are.")];
  const submit = () => startJob("track", settings);
  await openDialog({ title: `Track ${called(person)}`, body, action: "Track", submit });
}

/** The user has clicked, or drawn a box [x, y, w, h], with the `track` or the `add` tool. @param {number[]} box */
export function pick(box) {
  const [start, tool] = [{ frame: view.frame, box }, view.tool];
  setView({ tool: "edit" });
  return tool === "track" && view.person ? startJob("track", { person: view.person, start }) : addPerson(start);
}

/** @param {{frame: number, box: number[]} | null} start */
export async function addPerson(start) {
  save({ type: "add_person", start });
  await saved();
  chooseNewest();
}

const chooseNewest = () => choosePerson(clip.people.at(-1)?.id ?? 0);

export async function findEveryone() {
  const { result } = await finished(await startJob("find", { frame: view.frame }));
  await sync();
  if (result?.added) toast(`Found ${count(result.added, `more ${noun}`)}.`);
  else if (result) toast(`No other ${noun} was found on this frame. Add one with a box instead.`);
}

/** @param {Person} person @param {Span} frames @param {number} least a Mark */
function marked(person, [first, last], least) {
  return rows.get(person.id)?.marks.subarray(first, last + 1).filter((mark) => mark >= least).length ?? 0;
}

/** @param {Person} person @param {Span} frames @param {boolean} present */
export function setPresence(person, frames, present) {
  const labelled = marked(person, frames, Mark.PARTLY_HUMAN);
  const message = `${capital(called(person))} is ${present ? "present" : "away"} on ${frameSpan(...frames)}.`;
  const hidden = !present && labelled ? ` Labels on ${count(labelled, "frame")} are hidden, not deleted.` : "";
  const [first, last] = frames;
  return undoable(message + hidden, { type: "presence", person: person.id, first, last, present });
}

/** From here until they were to come back; or, if they are present, not before here. @param {Person} person */
export function enterHere(person) {
  const away = absence(person);
  const since = person.away.findLast(([, last]) => last < view.frame)?.[1] ?? -1;
  if (away) setPresence(person, [view.frame, away[1]], true);
  else if (view.frame > since + 1) setPresence(person, [since + 1, view.frame - 1], false);
}

/** @param {Person} person */
export function leaveHere(person) {
  const until = person.away.find(([first]) => first > view.frame)?.[0] ?? clip.frames;
  if (!absence(person)) setPresence(person, [view.frame, until - 1], false);
}

/** The frames around this one on which the chosen person has no pose, if they have one elsewhere. */
export function gapHere() {
  const marks = rows.get(view.person)?.marks;
  if (!marks || marks[view.frame] !== Mark.EMPTY || marks.every((mark) => mark === Mark.EMPTY)) return null;
  const first = marks.subarray(0, view.frame).findLastIndex(Boolean) + 1;
  const length = marks.subarray(view.frame).findIndex(Boolean);
  return /** @type {Span} */ ([first, length < 0 ? clip.frames - 1 : view.frame + length - 1]);
}

/** Agree with the tracker that the person is not there, and go to where they appear. @param {Person} person */
export function skipGap(person) {
  const gap = gapHere();
  if (!gap) return;
  setPresence(person, gap, false);
  if (gap[1] < clip.trim[1]) leadTo(gap[1] + 1);
}

/** @param {Person} person */
export async function split(person) {
  const message = `From frame ${view.frame} on, ${called(person)} is a new ${noun}.`;
  await undoable(message, { type: "split", person: person.id, frame: view.frame });
  chooseNewest();
}

/** @param {Person} person @param {string} title @param {string} text @param {string} action @param {{}} operation */
function withAnother(person, title, text, action, operation) {
  const others = clip.people.filter(({ id }) => id !== person.id);
  const choice = select(others.map((other) => [other.id, capital(called(other))]), others[0].id, () => {});
  const submit = () => void undoable(`${title}: done.`, { ...operation, person: person.id, other: +choice.value });
  return openDialog({ title, body: [field("With", choice), h("p", { class: "muted" }, text)], action, submit });
}

/** @param {Person} person */
export function swapIdentity(person) {
  const text = `The two change places from frame ${view.frame} to the end, with their labels. Either may be absent.`;
  const operation = { type: "swap_identity", frame: view.frame };
  return withAnother(person, `Swap ${called(person)}`, text, "Swap", operation);
}

/** @param {Person} person */
export function merge(person) {
  const text = `The other becomes part of ${called(person)}. Where both have a pose, the one with more of your `
    + `labels is kept; in a tie, ${called(person)}'s.`;
  return withAnother(person, `Merge ${called(person)}`, text, "Merge", { type: "merge" });
}

/** @param {Person} person */
export function deletePerson(person) {
  const [poses, labelled] = [Mark.MACHINE, Mark.PARTLY_HUMAN].map((mark) => marked(person, [0, clip.frames], mark));
  const body = [
    h("p", {}, `This removes ${count(poses, "pose")} in the whole clip, ${labelled} of them with your labels.`),
    h("p", { class: "muted" }, "You can undo it. To end the track on this frame, choose “Leaves here” instead."),
  ];
  const submit = () => void undoable(`Deleted ${called(person)}.`, { type: "delete_person", person: person.id });
  return openDialog({ title: `Delete ${called(person)}?`, body, action: "Delete", danger: true, submit });
}
