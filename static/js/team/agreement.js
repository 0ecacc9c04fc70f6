/** How closely a blind pass agrees with its clip. */

import { get } from "../common/api.js";
import { openDialog } from "../common/dialog.js";
import { button, h } from "../common/dom.js";
import { count, spoken } from "../common/format.js";
import { table } from "./parts.js";

/** @import {Agreement, AssignedClip} from "./types.js" */

/** By the pass's id; null while it is on its way. @type {Map<number, {stamp: string, found: Agreement | null}>} */
const known = new Map();
/** One at a time, as each reads all the labels of two clips. @type {Promise<unknown>} */
let line = Promise.resolve();

/** @param {AssignedClip} pass @param {Agreement} found */
function openDetails(pass, { oks, poses, unpaired, unmoved, joints, worst }) {
  const link = (/** @type {string} */ text, /** @type {number | null} */ clip, frame = 0, person = 0) =>
    h("a", { href: `/clips/${clip}?frame=${frame}&person=${person}`, target: "_blank" }, text);
  const jointRows = joints.map((joint) => ({ key: joint.name, cells: [spoken(joint.name), joint.oks.toFixed(2)] }));
  const frameRows = worst.map(({ frame, people, oks: own }, key) => ({
    key,
    cells: [frame, own.toFixed(2), link("The clip", pass.blind_pass_of, frame, people[0]),
      link(`${pass.user}'s pass`, pass.id, frame, people[1])],
  }));
  const body = [
    h("p", {}, h("b", {}, `Mean OKS ${oks?.toFixed(3)}`), ` over ${count(poses, "pose")} that both reviewed.`,
      unpaired > 0 && ` On those frames, ${count(unpaired, "pose")} had no partner.`),
    h("p", { class: "muted" }, "1 is the same point, and 0 a point that is far off or that only one of them has. ",
      `Both accepted ${Math.round(unmoved * 100)}% of the points as the machine had them, which flatters the figure.`),
    h("div", { class: "agreement report" },
      table(["Joint", "OKS"], jointRows), table(["Least alike: frame", "OKS", "", ""], frameRows)),
  ];
  return openDialog({ title: `Agreement of ${pass.name}`, body, wide: true });
}

/** @param {AssignedClip} pass @param {() => void} redraw */
export function agreementCell(pass, redraw) {
  const stamp = `${pass.edited_at} ${pass.first_edited_at}`;
  const entry = known.get(pass.id) ?? { stamp: "", found: null };
  if (entry.stamp !== stamp && pass.reviewed) {
    known.set(pass.id, Object.assign(entry, { stamp }));
    line = line.then(() => get(`/clips/${pass.id}/agreement`))
      .then((found) => [(entry.found = found), redraw()], () => (entry.stamp = ""));
  }
  const { found } = entry;
  if (!found || found.oks === null) return h("span", { class: "muted" }, pass.reviewed && !found ? "…" : "None yet");
  return button(`OKS ${found.oks.toFixed(2)}`, () => openDetails(pass, found));
}
