/** The export dialog. */

import { get, post } from "./api.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { finished } from "./jobs.js";

/**
 * Export a clip, or the whole project, and download the result.
 * @param {import("./types.js").Clip | null} clip @param {() => unknown} onStart called when there is a job to show
 */
export async function openExport(clip, onStart) {
  const counts = await get("/exports/counts", clip ? { clip: clip.id } : {});
  const reviewed = h("input", { type: "radio", name: "frames", checked: counts.reviewed > 0 });
  const all = h("input", { type: "radio", name: "frames", checked: counts.reviewed === 0 });
  const images = h("input", { type: "checkbox", checked: true });
  const submit = async () => {
    if (!counts.all) throw new Error("There is no pose to export yet.");
    const settings = { clips: clip && [clip.id], frames: all.checked ? "all" : "reviewed", images: images.checked };
    const job = await post("/exports", settings);
    onStart();
    finished(job).then(({ status }) => {
      if (status === "done") h("a", { href: `/api/exports/${job.id}.zip`, download: "" }).click();
    });
  };
  const body = [
    h("p", { class: "muted" }, "A zip with COCO keypoints."),
    h("label", { class: "row" }, reviewed, `Reviewed frames: ${count(counts.reviewed, "pose")}`),
    h("label", { class: "row" }, all, `Everything, the machine's poses too: ${count(counts.all, "pose")}`),
    h("label", { class: "row" }, images, "Include the frames as JPEG files"),
  ];
  await openDialog({ title: `Export ${clip?.name ?? "all clips"}`, body, action: "Export", submit });
}
