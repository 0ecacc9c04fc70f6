/** The team's page. */

import { get, post, send } from "../common/api.js";
import { STATUSES, openAssign, statusPill } from "../common/assigning.js";
import { openDialog, openMenu } from "../common/dialog.js";
import { button, byId, h, iconButton, patch, segments } from "../common/dom.js";
import { count } from "../common/format.js";
import { agreementCell } from "./agreement.js";
import { keyframesBar, section, table } from "./parts.js";
import { peopleSection } from "./people.js";

/** @import {AssignedClip, Member} from "./types.js" */

const PAGE = 50;
const POLL_MILLISECONDS = 10_000;
const URGENCY = ["submitted", "sent_back", "working", "approved"];

/** @type {Member[]} */
let people = [];
const list = { status: "", shown: PAGE };

async function refresh() {
  ({ people } = await get("/team"));
  draw();
}

/** @param {Partial<typeof list>} change */
function show(change) {
  Object.assign(list, { shown: PAGE }, change);
  draw();
}

/** @param {AssignedClip} clip @param {AssignedClip[]} all */
function clipRow(clip, all) {
  const remove = () => openDialog({
    title: `Delete ${clip.name}?`,
    body: h("p", {}, `It goes to the bin with ${clip.user}'s ${count(clip.reviewed, "reviewed pose")}.`),
    action: "Delete",
    danger: true,
    submit: () => post(`/clips/${clip.id}/edits`, { operation: { type: "set_clip", deleted: true } }).then(refresh),
  });
  const takeAway = () => send("DELETE", `/clips/${clip.id}/assignment`).then(refresh);
  const menu = (/** @type {Event} */ event) =>
    openMenu(event, [clip.blind_pass_of ? ["Delete the pass…", remove] : [`Take it from ${clip.user}`, takeAway]]);
  const cells = [
    h("a", { href: `/clips/${clip.id}` }, clip.name),
    clip.user,
    statusPill(clip),
    keyframesBar(clip),
    clip.blind_pass_of !== null && agreementCell(clip, all.find(({ id }) => id === clip.blind_pass_of), draw),
    iconButton("more", `Actions for ${clip.name}`, menu),
  ];
  return { key: clip.id, cells };
}

function clipsSection() {
  const all = people.flatMap(({ clips }) => clips)
    .sort((a, b) => URGENCY.indexOf(a.status) - URGENCY.indexOf(b.status) || a.id - b.id);
  const found = all.filter(({ status }) => !list.status || status === list.status);
  const rows = found.slice(0, list.shown).map((clip) => clipRow(clip, all));
  const actions = [
    segments("Status", [["", "All"], ...Object.entries(STATUSES)], list.status, (status) => show({ status })),
    button("Assign clips", () => openAssign({}, refresh), { class: "primary" }),
  ];
  const more = () => show({ shown: list.shown + PAGE });
  return section("Assigned clips", actions,
    rows.length
      ? table(["Clip", "Labeller", "Status", "Keyframes", "Agreement", ""], rows)
      : h("p", { class: "muted" }, all.length ? "No clip has that status." : "No clip is assigned yet."),
    found.length > list.shown && button(`Show more (${found.length - list.shown} left)`, more));
}

const draw = () => patch(byId("team"), peopleSection(people, refresh), clipsSection());

refresh();
setInterval(() => document.hidden || refresh().catch(() => {}), POLL_MILLISECONDS);
