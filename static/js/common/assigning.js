/** Giving clips to people, and saying where an assignment stands. */

import { get, post } from "./api.js";
import { openDialog, toast } from "./dialog.js";
import { button, field, h, patch, select, withValue } from "./dom.js";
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

/** @param {Set<number>} chosen @param {Clip[]} clips */
function checklist(chosen, clips) {
  const box = h("div", { class: "stack" });
  let words = [""];
  const draw = () => {
    const found = clips.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
    const change = (/** @type {() => unknown} */ run) => () => [run(), draw()];
    const search = withValue((value) => [(words = value.toLowerCase().split(/\s+/)), draw()]);
    const free = found.filter((clip) => !clip.assignment).slice(0, MOST_AT_ONCE);
    const row = (/** @type {Clip} */ { id, name, assignment }) => {
      const onchange = change(() => chosen.delete(id) || chosen.add(id));
      return h("li", { "data-key": id }, h("label", { class: "row" },
        h("input", { type: "checkbox", checked: chosen.has(id), onchange }),
        h("span", { class: "cut spacer" }, name),
        h("span", { class: "muted" }, assignment?.user)));
    };
    patch(box,
      h("div", { class: "row" },
        h("input", { type: "search", class: "spacer", placeholder: "Search", "aria-label": "Search", oninput: search }),
        button("All unassigned", change(() => free.forEach(({ id }) => chosen.add(id))), { disabled: !free.length })),
      h("ul", { class: "checklist", "aria-label": "Clips" }, found.map(row)),
      h("p", { class: "muted" }, `${count(chosen.size, "clip")} chosen`));
  };
  draw();
  return box;
}

/** @param {{clip?: Clip, user?: User}} given what is known already @param {() => unknown} onChange */
export async function openAssign({ clip, user }, onChange) {
  const people = /** @type {User[]} */ ((await get("/users")).users).filter(({ disabled }) => !disabled);
  const all = clip ? [] : /** @type {Project} */ (await get("/project")).clips.filter(({ deleted }) => !deleted);
  const chosen = new Set(clip ? [clip.id] : []);
  const usual = user ?? people.find(({ role, name }) => role === "labeller" && name !== clip?.assignment?.user);
  const who = select(people.map(({ id, name, role }) => [id, `${name} (${role})`]), (usual ?? people[0]).id, () => {});
  const blind = h("input", { type: "checkbox" });
  const body = [
    field("To", who),
    !clip && checklist(chosen, all),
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
