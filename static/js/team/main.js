/** The team's page. */

import { latestOnly, post, send } from "../common/api.js";
import { STATUSES, openAssign, statusPill } from "../common/assigning.js";
import { openDialog, openMenu } from "../common/dialog.js";
import { button, byId, h, iconButton, patch, section, segments } from "../common/dom.js";
import { count } from "../common/format.js";
import { agreementCell } from "./agreement.js";
import { table, workDone } from "./parts.js";
import { peopleSection } from "./people.js";

/** @import {AssignedClip, Member} from "./types.js" */

const PAGE = 50;
const POLL_MILLISECONDS = 10_000;

/** @type {{people: Member[], clips: AssignedClip[], found: number}} */
let team;
const list = { status: "", limit: PAGE };

const ask = latestOnly("/team", (answer) => [(team = answer), draw()]);
const refresh = () => ask(list);
/** @param {Partial<typeof list>} change */
const show = (change) => ask(Object.assign(list, { limit: PAGE }, change));

/** @param {AssignedClip} clip */
function clipRow(clip) {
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
    workDone(clip),
    clip.blind_pass_of !== null && agreementCell(clip, draw),
    iconButton("more", `Actions for ${clip.name}`, menu),
  ];
  return { key: clip.id, cells };
}

function clipsSection() {
  const left = team.found - team.clips.length;
  const actions = [
    segments("Status", [["", "All"], ...Object.entries(STATUSES)], list.status, (status) => show({ status })),
    button("Assign clips", () => openAssign({}, refresh), { class: "primary" }),
  ];
  return section("Assigned clips", actions,
    team.found
      ? table(["Clip", "Labeller", "Status", "Done", "Agreement", ""], team.clips.map(clipRow))
      : h("p", { class: "muted" }, list.status ? "No clip has that status." : "No clip is assigned yet."),
    left > 0 && button(`Show more (${left} left)`, () => show({ limit: list.limit + PAGE })));
}

const draw = () => patch(byId("team"), peopleSection(team.people, refresh), clipsSection());

refresh();
setInterval(() => document.hidden || refresh().catch(() => {}), POLL_MILLISECONDS);
