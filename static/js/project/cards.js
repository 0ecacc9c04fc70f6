/** A clip's card, and what its menu does. */

import { can, me } from "../common/account.js";
import { framePath, post } from "../common/api.js";
import { openAssign, statusPill } from "../common/assigning.js";
import { openClipSettings, openSkeletonSwitch, openTrim } from "../common/clip-dialogs.js";
import { openDialog, openMenu, toast } from "../common/dialog.js";
import { button, h, iconButton, keyframesBar } from "../common/dom.js";
import { openExport } from "../common/export.js";
import { clock, count, keyframesDone } from "../common/format.js";
import { openImport } from "../common/import-labels.js";
import { isActive, jobStatus } from "../common/jobs.js";
import { checkVideo, missing, openRelink } from "./upkeep.js";

/** @import {Clip, Job} from "../common/types.js" */

const THUMBNAIL_SIDE = 480;

/** @param {Clip} clip @param {Job[]} jobs @param {() => unknown} refresh */
export function clipCard(clip, jobs, refresh) {
  const save = (/** @type {object} */ operation) => post(`/clips/${clip.id}/edits`, { operation }).then(refresh);
  const bringBack = () => save({ type: "set_clip", deleted: false });
  const remove = () => openDialog({
    title: `Delete ${clip.name}?`,
    body: h("p", {}, `The clip and its ${count(clip.reviewed, "reviewed pose")} go to the bin, and out of exports.`),
    action: "Delete",
    danger: true,
    submit: async () => {
      await save({ type: "set_clip", deleted: true });
      toast(`Deleted ${clip.name}`, { action: ["Undo", bringBack] });
    },
  });
  const menu = (/** @type {Event} */ event) => openMenu(event, [
    Boolean(me.name) && ["Assign…", () => openAssign({ clip }, refresh)],
    ["Name and stride…", () => openClipSettings(clip, save)],
    ["Trim…", () => openTrim(clip, save)],
    ["Switch the skeleton…", () => openSkeletonSwitch(clip, save)],
    ["Track", () => post(`/clips/${clip.id}/track`).then(refresh)],
    ["Import labels…", () => openImport(clip, refresh)],
    ["Export…", () => openExport(clip, refresh)],
    can("admin") && ["Relink the video…", () => openRelink(clip, refresh)],
    ["Delete…", remove],
  ]);
  const frames = clip.trim[1] + 1 - clip.trim[0];
  const job = jobs.find((one) => one.clip === clip.id && isActive(one));
  const thumbnail = `/api${framePath(clip, clip.trim[0], THUMBNAIL_SIDE)}`;
  const name = { class: "cut spacer", title: clip.name };
  return h("li", { class: "clip card", "data-key": clip.id },
    missing.has(clip.id)
      ? h("div", { class: "missing" }, "Its video is missing", button("Relink…", () => openRelink(clip, refresh)))
      : h("img", { loading: "lazy", src: thumbnail, alt: "", onerror: () => checkVideo(clip, refresh) }),
    h("p", { class: "badge", hidden: !job }, job && `${job.caption.split(" ")[0]}: ${jobStatus(job)}`),
    h("div", { class: "stack" },
      h("div", { class: "row" },
        clip.deleted ? h("span", name, clip.name) : h("a", { ...name, href: `/clips/${clip.id}` }, clip.name),
        can("reviewer")
          && (clip.deleted ? button("Bring back", bringBack) : iconButton("more", `Actions for ${clip.name}`, menu))),
      h("p", { class: "muted cut" },
        `${count(frames, "frame")} · ${clock(frames / clip.fps)} · ${clip.width}×${clip.height}`),
      keyframesBar(clip),
      h("p", { class: "muted cut" }, keyframesDone(clip)),
      clip.assignment && h("p", { class: "row" },
        statusPill(clip.assignment), can("reviewer") && h("span", { class: "muted cut" }, clip.assignment.user))));
}
