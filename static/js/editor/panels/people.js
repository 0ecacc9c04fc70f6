/** The list of people, and the clip's jobs. */

import { openMenu } from "../../common/dialog.js";
import { button, h, icon, iconButton, spacer } from "../../common/dom.js";
import { capital, plural } from "../../common/format.js";
import { jobRow } from "../../common/jobs.js";
import { choosePerson } from "../actions/navigation.js";
import * as actions from "../actions/people.js";
import { called, noun } from "../state/body.js";
import { clip } from "../state/clip.js";
import { sync } from "../state/news.js";
import { isHuman, poseAt } from "../state/poses.js";
import { absence, chosenPerson, view } from "../state/view.js";
import { commandButton, commandIcon, keyCap } from "./controls.js";

/** @import {Person} from "../state/clip.js" */

/** @param {Person} person */
function status(person) {
  const pose = poseAt(person.id, view.frame);
  if (absence(person)) return "away";
  if (!pose.some((point) => point.state)) return "no pose";
  if (pose.every(isHuman)) return "reviewed";
  if (person.neighbours_pending && !pose.some(isHuman)) return "updating…";
  return pose.some(isHuman) ? "partly fixed" : pose.find((point) => point.state)?.source;
}

/** @param {Event} event @param {Person} person */
function openPersonMenu(event, person) {
  const crowd = clip.people.length > 1;
  const track = person.layers.tracked ? "Track again" : "Track";
  choosePerson(person.id);
  openMenu(event, [
    ["Enters here", () => actions.enterHere(person)],
    ["Leaves here", () => actions.leaveHere(person), !absence(person)],
    ["Split from here on", () => actions.split(person), view.frame > 0],
    ["Swap identity from here on…", () => actions.swapIdentity(person), crowd],
    ["Merge with another…", () => actions.merge(person), crowd],
    [track, () => actions.startJob("track", { person: person.id }), clip.detectable],
    ["Track with…", () => actions.trackWith(person), clip.detectable],
    ["Track everyone again", () => actions.startJob("track", {}), clip.detectable && crowd],
    [`Delete the ${noun}…`, () => actions.deletePerson(person)],
  ]);
}

/** @param {Person} person @param {number} place */
function row(person, place) {
  const key = place < 9 && keyCap(`person-${place + 1}`);
  const parts = [key, capital(called(person)), spacer(), h("span", { class: "muted" }, status(person))];
  return h("li", { class: "row", "data-key": person.id },
    button(parts, () => choosePerson(person.id), { class: "entry", "aria-current": person.id === view.person }),
    iconButton("more", `Actions for ${called(person)}`, (event) => openPersonMenu(event, person)));
}

export function people() {
  const jobs = clip.jobs.map((job) => jobRow(job, sync));
  const tracker = chosenPerson()?.layers.tracked?.settings.tracker;
  return [
    h("div", { class: "row" }, h("h3", { class: "spacer" }, capital(plural(noun))), commandIcon("add-person", "add")),
    h("ul", {}, clip.people.map(row)),
    h("div", { class: "row", hidden: !clip.detectable },
      commandButton("track-tool", [icon("follow"), "Pick"]),
      commandButton("add-tool", [icon("box"), "Add"]),
      commandButton("find", [icon("people"), "Find all"])),
    h("p", { class: "muted", hidden: !tracker }, tracker && `Followed by ${tracker}.`),
    jobs.length > 0 && h("ul", { class: "stack", "aria-label": "Jobs" }, jobs),
  ];
}
