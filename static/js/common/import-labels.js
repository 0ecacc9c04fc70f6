/** The dialog that imports a label file into a clip: choose it, see what it would do, answer what is unclear. */

import { post, send } from "./api.js";
import { openDialog, toast } from "./dialog.js";
import { captioned, checkbox, field, h, patch, select, withValue } from "./dom.js";
import { capital, count, frameSpan, plural, spoken } from "./format.js";
import { activeLine, finished, progressLine } from "./jobs.js";
import { dropUpload, sendFiles } from "./sending.js";

/** @import {Noun} from "./types.js" */
/** @typedef {{option: string, message: string, choices: string[]}} Question */

/**
 * What the server would do. With a question, only what it could work out before that.
 * @typedef {object} Preview
 * @property {Question | null} question
 * @property {string} [format]
 * @property {{poses: number, points: number}} [read]
 * @property {[theirs: string, ours: string][]} [joints]
 * @property {string[]} [clip_joints]
 * @property {string[]} [notes]
 * @property {string} [kind]
 * @property {{first: number, last: number, count: number}} [frames]
 * @property {{track: number, poses: number, to: number | string}[]} [people]
 * @property {number[]} [clip_people]
 * @property {number} [labels]
 * @property {number} [predictions]
 * @property {number} [conflicts]
 */

/** For each answer, its field's caption and its choices'. @type {Record<string, [string, Record<string, string>]>} */
const CAPTIONS = {
  kind: ["Take as", {
    labels: "A person's labels",
    predictions: "A model's predictions",
    marked: "As the file marks each point",
  }],
  source_clip: ["The file's clip", {}],
  scale: ["Picture size", { yes: "Scale the poses to this clip", no: "Keep the coordinates" }],
  numbering: ["Frames", {
    frames: "By the file's frame numbers",
    files: "By this clip's file names",
    from0: "By the number in each name, from 0",
    from1: "By the number in each name, from 1",
    order: "In order, from the first frame",
  }],
};

/** Smaller files are dealt with sooner than a job would start. */
const JOB_FROM_BYTES = 500_000;

/** @typedef {(change: Record<string, unknown>) => void} Answer */

/** @param {Question} question @param {any} value @param {Answer} answer */
function questionField({ option, choices }, value, answer) {
  const take = (/** @type {string} */ choice) => answer({ [option]: choice || null });
  if (option === "joints") {
    const input = h("input", { value: value ?? "", list: "joint-models", onchange: withValue(take) });
    const models = h("datalist", { id: "joint-models" }, choices.map((name) => h("option", { value: name })));
    const named = choices.length ? `${choices.join(", ")}, or ` : "";
    return h("div", {}, field(`The file's joints: ${named}names with commas`, input), models);
  }
  const [caption, names] = CAPTIONS[option];
  const items = captioned(choices, (choice) => names[choice] ?? choice);
  return field(caption, select(value ? items : [["", "Choose…"], ...items], value ?? "", take));
}

/** @param {string} title @param {import("./dom.js").Child} rows */
const list = (title, rows) =>
  h("div", { class: "stack" }, h("h3", {}, title), h("div", { class: "stack choices" }, rows));

/** @param {string} caption @param {Node} control */
const pairRow = (caption, control) => h("label", { class: "columns" }, h("span", { class: "cut" }, caption), control);

/** @param {Preview} preview @param {Record<string, any>} answers @param {Answer} answer @param {Noun} noun */
function mappings({ joints = [], clip_joints = [], people = [], clip_people = [] }, answers, answer, noun) {
  /**
   * A choice takes its target from whichever row had it.
   * @param {string} name @param {string | number} key @param {unknown} to
   */
  const remap = (name, key, to) => {
    const others = Object.entries(answers[name] ?? {})
      .filter(([, old]) => old !== to || ["", "new", "skip"].includes(old));
    answer({ [name]: { ...Object.fromEntries(others), [key]: to } });
  };
  const ours = captioned(["", ...clip_joints], (name) => spoken(name) || "Leave out");
  const targets = captioned([...clip_people.map(String), "new", "skip"], (to) =>
    ({ new: `A new ${noun}`, skip: "Leave out" })[to] ?? `${capital(noun)} ${to}`);
  return h("div", { class: "columns top" },
    list("Joints", joints.map(([theirs, to]) =>
      pairRow(theirs, select(ours, to, (name) => remap("joint_map", theirs, name))))),
    people.length > 0 && list(capital(plural(noun)), people.map(({ track, poses, to }) =>
      pairRow(`Track ${track}, ${count(poses, "pose")}`,
        select(targets, to, (who) => remap("people", track, Number(who) || who))))));
}

/** @param {Preview} preview */
const gains = ({ labels = 0, predictions = 0 }) =>
  `${count(labels, "labelled point")} and ${count(predictions, "predicted point")}`;

/**
 * @param {Preview} preview @param {Map<string, Question>} asked
 * @param {Record<string, any>} answers @param {Answer} answer @param {Noun} noun
 */
function details(preview, asked, answers, answer, noun) {
  const { question, read, frames, conflicts } = preview;
  const fields = [...asked.values()].map((one) =>
    questionField(one, answers[one.option] ?? (one.option === "kind" ? preview.kind : null), answer));
  const offset = h("input", {
    type: "number", value: answers.offset ?? 0, onchange: withValue((by) => answer({ offset: Number(by) })),
  });
  const overwrite = checkbox(answers.overwrite, (on) => answer({ overwrite: on }));
  return [
    h("p", { role: "status" },
      read && `${preview.format}: ${count(read.poses, "pose")} with ${count(read.points, "point")}. `,
      frames && h("strong", {}, `Adds ${gains(preview)} on ${frameSpan(frames.first, frames.last)}.`),
      question && h("strong", {}, `${question.message}.`)),
    h("div", { class: "columns" }, fields, field("Add to every frame number", offset)),
    h("label", { class: "row", hidden: !conflicts },
      overwrite, `Replace ${count(conflicts ?? 0, "existing label")} where the file differs`),
    h("ul", { class: "muted" }, preview.notes?.map((note) => h("li", {}, note))),
    read && mappings(preview, answers, answer, noun),
  ];
}

/** @param {import("./types.js").Clip} clip @param {() => unknown} onDone */
export async function openImport(clip, onDone) {
  const status = h("div", { "aria-live": "polite" });
  const shown = h("div", { class: "stack" });
  /** @type {Map<string, Question>} */
  const asked = new Map();
  /** @type {Record<string, any>} */
  let answers = {};
  let upload = "";
  let large = false;
  /** The id of the job that is being waited for. */
  let running = 0;
  let stop = new AbortController();
  /** @type {Promise<Preview | undefined>} */
  let latest = Promise.resolve(undefined);

  const say = (/** @type {HTMLElement | null} */ news = null) => {
    status.hidden = !news;
    patch(status, news);
  };
  /** Show a preview, unless a newer one was asked for meanwhile. @param {Promise<Preview>} coming */
  const show = (coming) => {
    const mine = coming.then((preview) => {
      if (latest !== mine) return preview;
      const { question, kind } = preview;
      if (question && question.option !== "joint_map") asked.set(question.option, question);
      if (kind) asked.set("kind", { option: "kind", message: "", choices: Object.keys(CAPTIONS.kind[1]) });
      say();
      patch(shown, details(preview, asked, answers, answer, clip.noun));
      return preview;
    }, (error) => {
      if (latest !== mine) return undefined;
      say(h("p", { class: "bad" }, error.message));
      if (!shown.hasChildNodes()) patch(shown, details({ question: null }, asked, answers, answer, clip.noun));
      return undefined;
    });
    latest = mine;
  };
  const cancelJob = () => running && send("DELETE", `/jobs/${running}`);
  let steps = 0;
  /** It cancels the step before it. @param {string} step @param {string} caption @returns {Promise<any>} */
  const take = async (step, caption) => {
    const [path, own] = [`/clips/${clip.id}/imports/${upload}${step}`, ++steps];
    if (!large) return post(path, answers);
    cancelJob();
    const job = await post(`${path}?job=true`, answers);
    running = job.id;
    const { result } = await finished(job, (now) => own === steps && say(activeLine(now, caption))).finally(() => {
      if (running === job.id) running = 0;
      if (own === steps) say();
    });
    if (!result) throw new Error(`${caption} was cancelled.`);
    return result;
  };
  const preview = () => take("/preview", "Reading");
  /** @type {Answer} */
  const answer = (change) => {
    answers = { ...answers, ...change };
    if ("joints" in change) delete answers.joint_map;
    if ("source_clip" in change) delete answers.people;
    show(preview());
  };
  const drop = () => {
    stop.abort();
    cancelJob();
    if (upload) dropUpload(upload);
    [upload, answers, stop] = ["", {}, new AbortController()];
  };
  /** @param {File[]} files @param {AbortSignal} signal */
  const read = async (files, signal) => {
    large = files.reduce((sum, file) => sum + file.size, 0) >= JOB_FROM_BYTES;
    upload = await sendFiles(files, (share) => say(progressLine("Sending", share)), signal);
    say(progressLine("Reading", null));
    return preview();
  };
  const onchange = () => {
    if (!chooser.files?.length) return;
    drop();
    asked.clear();
    patch(shown);
    show(read([...chooser.files], stop.signal));
  };
  const chooser = h("input", { type: "file", multiple: true, onchange });
  const submit = async () => {
    const seen = await latest;
    if (!seen) throw new Error("Choose a file that can be imported.");
    if (seen.question) throw new Error("Answer the question first.");
    const done = await take("", "Importing");
    upload = "";
    toast(done.edit ? `Imported ${gains(done)}. One Undo takes them back.` : "Nothing was changed.");
    onDone();
  };
  const kinds = "COCO, PoseTrack, YOLO-pose, CVAT, DeepLabCut, SLEAP, OpenPose, Label Studio, CSV or .npz";
  say();
  const body = [field(`A file, several, or a zip: ${kinds}`, chooser), status, shown];
  await openDialog({ title: `Import into ${clip.name}`, body, action: "Import", submit, wide: true });
  drop();
}
