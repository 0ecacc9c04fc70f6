/** The report's tables and plots. */

import { h, section } from "../common/dom.js";
import { count, spoken } from "../common/format.js";
import { barChart, lineChart } from "./chart.js";

/** @import {Child} from "../common/dom.js" */
/** @import {FrameScore, Report} from "./types.js" */

const WORST_FRAMES = 10;
const MOST_POINTS = 200;

/** The query of the downloads: the clip, or the job whose report is on screen. */
export const source = new URLSearchParams(location.search);

/** @param {number | null | undefined} value @param {number} digits */
const figure = (value, digits) => value?.toFixed(digits) ?? "–";

/** @param {string} layer */
const key = (layer) => h("span", { class: `key layer-${layer}` }, layer);

/** @param {string[]} files */
const downloads = (...files) => files.map((file) => {
  const link = { class: "button quiet muted", href: `/api/scores/${file}?${source}`, download: "" };
  return h("a", { ...link, title: `Download ${file}` }, file.split(".")[1].toUpperCase());
});

/** @param {string} name */
const plotFiles = (name) => downloads(`${name}.csv`, `${name}.svg`, `${name}.png`);

/** @param {Child[]} titles @param {Child[][]} rows */
function table(titles, rows) {
  const body = rows.map(([name, ...cells]) =>
    h("tr", {}, h("th", { scope: "row" }, name), cells.map((cell) => h("td", {}, cell))));
  const head = h("tr", {}, titles.map((title) => h("th", { scope: "col" }, title)));
  return h("div", { class: "scrolls", tabindex: 0 }, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

/** @param {Report} report @param {FrameScore} pose */
function frameLink(report, pose) {
  const { clip, person } = report.tracks[pose.clip];
  return `/clips/${clip}?frame=${pose.frame}&person=${person}`;
}

/** @param {Report} report */
function summary(report) {
  const layers = Object.entries(report.layers);
  const heldOut = new Set(Object.values(report.tracks).flatMap((track) => track.held_out));
  const rows = layers.map(([name, layer]) => [
    [key(name), heldOut.has(name) && h("span", { class: "muted" }, " (held out)")],
    figure(layer.pck, 1), figure(layer.mean_iou, 3), figure(layer.ap, 3), figure(layer.ap_area, 3),
    figure(layer.pcp, 1), figure(layer.pcp_area, 1), figure(layer.oks_ap, 3),
    layer.points.toLocaleString("en"), layer.unmoved.toLocaleString("en"),
  ]);
  const titles = ["Layer", "PCK %", "Mean IoU", "AP at 0.5", "AP area", "PCP % at 20", "PCP area", "OKS AP"];
  const notes = [
    heldOut.size > 0 && "A held-out layer is scored on each keyframe as it would be without that keyframe.",
    layers.some(([, layer]) => layer.unmoved) && "Labels accepted unmoved from a layer flatter that layer.",
    new Set(layers.map(([, layer]) => layer.points)).size > 1
      && "Not everyone has every layer, so the layers are scored on different labels. Compare them by clip.",
    Object.values(report.tracks).some((track) => track.started_from.length)
      && "A keyframe that the tracker started from is left out.",
    report.handed_back > 0 && `${count(report.handed_back, "label")} that a layer only repeats are left out.`,
  ];
  return section("Summary", downloads("summary.csv", "report.json"),
    table([...titles, "Labels", "Accepted unmoved"], rows),
    h("p", { class: "muted" }, notes.filter(Boolean).join(" ")));
}

/** @param {Report} report */
function apCurve(report) {
  const series = Object.entries(report.layers).map(([layer, { ap_curve, ap_area }]) => ({
    layer,
    caption: `${layer} (area ${figure(ap_area, 3)})`,
    points: ap_curve.map((y, index) => ({ x: report.overlaps[index], y })),
  }));
  const chart = lineChart({ label: "Overlap threshold (IoU)", top: 1 }, { label: "AP", top: 1 }, series);
  return section("AP against overlap", plotFiles("ap"), chart);
}

/** @param {Report} report */
function pcpCurve(report) {
  const series = Object.entries(report.layers).map(([layer, { pcp_curve, pcp_area }]) => ({
    layer,
    caption: `${layer} (area ${figure(pcp_area, 1)})`,
    points: (pcp_curve ?? []).map((y, index) => ({ x: report.pcp_taus[index], y })),
  }));
  const error = { label: "Allowed error (torso = 100)", top: Math.max(...report.pcp_taus) };
  return section("PCP against allowed error", plotFiles("pcp"), lineChart(error, { label: "PCP %", top: 100 }, series));
}

/** The groups of any layer. @param {Report} report @param {"by_region" | "by_joint" | "by_clip"} kind */
function groupsOf(report, kind) {
  return [...new Set(Object.values(report.layers).flatMap((layer) => Object.keys(layer[kind])))];
}

/** @param {Report} report */
function regions(report) {
  const names = groupsOf(report, "by_region");
  const series = Object.entries(report.layers).map(([layer, { by_region }]) => ({
    layer,
    caption: layer,
    points: Object.entries(by_region).map(([name, scores]) => ({ x: names.indexOf(name), y: scores.mean_iou })),
  }));
  const chart = barChart("Region", names, { label: "Mean IoU", top: 1 }, series);
  return section("IoU by body region", plotFiles("regions"), chart);
}

/** A point is the mean of the poses at a frame, or a run of frames, and opens the worst. @param {Report} report */
function frames(report) {
  const poses = Object.values(report.layers).flatMap((layer) => layer.iou_by_frame);
  const top = poses.reduce((last, pose) => Math.max(last, pose.frame), 5);
  const series = Object.entries(report.layers).map(([layer, { iou_by_frame }]) => {
    /** @type {FrameScore[][]} */
    const runs = [];
    for (const pose of iou_by_frame) (runs[Math.floor(pose.frame / Math.ceil(top / MOST_POINTS))] ??= []).push(pose);
    const points = runs.filter(Boolean).map((run) => {
      const worst = run.reduce((a, b) => (b.iou < a.iou ? b : a));
      return {
        x: run.reduce((sum, pose) => sum + pose.frame, 0) / run.length,
        y: run.reduce((sum, pose) => sum + pose.iou, 0) / run.length,
        href: frameLink(report, worst),
        title: `${worst.clip}, frame ${worst.frame}: ${layer} has IoU ${figure(worst.iou, 2)}`,
      };
    });
    return { layer, caption: layer, points };
  });
  const chart = lineChart({ label: "Frame (click a point to open it)", top }, { label: "Mean IoU", top: 1 }, series);
  return section("IoU against frame", plotFiles("frames"), chart);
}

/** @param {Report} report */
function worstFrames(report) {
  const several = Object.keys(report.tracks).length > 1;
  const lists = Object.entries(report.layers).map(([layer, { iou_by_frame }]) =>
    [...iou_by_frame].sort((a, b) => a.iou - b.iou).slice(0, WORST_FRAMES).map((pose) => [
      h("a", { href: frameLink(report, pose), "data-layer": layer },
        several && `${pose.clip}, `, `frame ${pose.frame}`),
      h("span", { class: "muted" }, ` IoU ${figure(pose.iou, 2)}`),
    ]));
  const length = Math.max(...lists.map((list) => list.length));
  const rows = Array.from({ length }, (_, rank) => [rank + 1, ...lists.map((list) => list[rank])]);
  return section("Worst frames", [], table(["Rank", ...Object.keys(report.layers).map(key)], rows));
}

/**
 * @param {Report} report @param {"by_joint" | "by_clip"} kind
 * @param {string} title @param {(name: string) => Child} caption
 */
function apTable(report, kind, title, caption) {
  const rows = groupsOf(report, kind).map((name) =>
    [caption(name), ...Object.values(report.layers).map((layer) => figure(layer[kind][name]?.ap, 3))]);
  return table([title, ...Object.keys(report.layers).map(key)], rows);
}

/** @param {Report} report */
export function sections(report) {
  const clipLink = (/** @type {string} */ name) => h("a", { href: `/scores?clip=${report.tracks[name].clip}` }, name);
  return [
    summary(report),
    h("div", { class: "pair" }, apCurve(report), pcpCurve(report), regions(report), frames(report)),
    worstFrames(report),
    h("div", { class: "pair" },
      section("AP at 0.5 by part", downloads("parts.csv"), apTable(report, "by_joint", "Part", spoken)),
      section("AP at 0.5 by clip", downloads("clips.csv"), apTable(report, "by_clip", "Clip", clipLink))),
  ];
}
