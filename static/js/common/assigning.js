/** Giving clips to people, and saying where an assignment stands. */

import { get, latestOnly, post } from "./api.js";
import { LISTED, checklist } from "./checklist.js";
import { openDialog, toast } from "./dialog.js";
import { button, field, h, patch, select } from "./dom.js";
import { count, moment } from "./format.js";

/** @import {Assignment, Clip, Project, User} from "./types.js" */

export const STATUSES = {
  working: "In progress", submitted: "Submitted", sent_back: "Sent back", approved: "Approved",
};
const MOST_AT_ONCE = 1000;

/** @param {Assignment} assignment */
export function statusPill({ status, changed_by, changed_at }) {
  const title = `${changed_by}, ${moment(changed_at)}`;
  return h("span", { class: "pill", "data-status": status, title }, STATUSES[status]);
}

/** @param {Set<number>} chosen */
async function clipPicker(chosen) {
  const box = h("div", { class: "stack" });
  /** @type {Project} */
  let listed;
  let search = "";
  const ask = latestOnly("/project", (answer) => [(listed = answer), draw()]);
  const chooseFree = async () => {
    const { clips } = /** @type {Project} */ (await get("/project", { search, unassigned: true, limit: MOST_AT_ONCE }));
    for (const { id } of clips) chosen.add(id);
    draw();
  };
  /** @type {() => void} */
  const draw = () => patch(box,
    checklist({
      clips: listed.clips,
      found: listed.counts.found,
      search: (words) => ask({ search: (search = words), limit: LISTED }),
      actions: button("All unassigned", chooseFree),
      isChosen: ({ id }) => chosen.has(id),
      toggle: ({ id }) => [chosen.delete(id) || chosen.add(id), draw()],
      note: ({ assignment }) => assignment?.user,
    }),
    h("p", { class: "muted" }, `${count(chosen.size, "clip")} chosen`));
  await ask({ limit: LISTED });
  return box;
}

/** @param {{clip?: Clip, user?: User}} given what is known already @param {() => unknown} onChange */
export async function openAssign({ clip, user }, onChange) {
  const people = /** @type {User[]} */ ((await get("/users")).users).filter(({ disabled }) => !disabled);
  const chosen = new Set(clip ? [clip.id] : []);
  const usual = user ?? people.find(({ role, name }) => role === "labeller" && name !== clip?.assignment?.user);
  const who = select(people.map(({ id, name, role }) => [id, `${name} (${role})`]), (usual ?? people[0]).id, () => {});
  const blind = h("input", { type: "checkbox" });
  const body = [
    field("To", who),
    !clip && await clipPicker(chosen),
    h("label", { class: "row" }, blind, "As a blind second pass"),
    h("p", { class: "muted" },
      "A blind pass starts from the video alone, to measure agreement. Otherwise they take over the labels so far",
      clip?.assignment ? ` from ${clip.assignment.user}.` : "."),
  ];
  const submit = async () => {
    if (!chosen.size) throw new Error("Choose a clip");
    await post("/assignments", { clips: [...chosen], user: Number(who.value), blind: blind.checked });
    const { name } = people[who.selectedIndex];
    toast(`${name} has ${blind.checked ? "a blind pass of " : ""}${clip?.name ?? count(chosen.size, "more clip")}.`);
    await onChange();
  };
  await openDialog({ title: `Assign ${clip?.name ?? "clips"}`, body, action: "Assign", submit });
}
