/** The dialog that defines and changes skeletons. */

import { get, post } from "./api.js";
import { openDialog } from "./dialog.js";
import { button, captioned, field, h, icon, iconButton, patch, select, spacer, withValue } from "./dom.js";
import { count } from "./format.js";

/** @import {Project, Skeleton} from "./types.js" */
/** @typedef {{id?: number, name: string}} Joint */
/** @typedef {{name: string, replaces: string | null, joints: Joint[], bones: Joint[][], pairs: Joint[][]}} Draft */

const SIDE = /^(left|right|l|r)[_ -]+|[_ -]+(left|right|l|r)$/i;

/** @returns {Draft} */
const blankDraft = () => ({ name: "", replaces: null, joints: [], bones: [], pairs: [] });

/** @param {Skeleton} skeleton @returns {Draft} */
function draftOf({ name, bones, mirror_pairs: pairs, ...skeleton }) {
  const joints = skeleton.joints.map((joint) => ({ ...joint }));
  const resolve = (/** @type {number[]} */ places) => places.map((place) => joints[place]);
  return { name, replaces: name, joints, bones: bones.map(resolve), pairs: pairs.map(resolve) };
}

/** Sides are read from names, so a pair is two joints called left_X and right_X. @param {Joint[]} pair */
function nameAsPair([left, right], stem = left.name.replace(SIDE, "")) {
  [left.name, right.name] = [`left_${stem}`, `right_${stem}`];
}

/** The pair that a joint's new name puts it in, as a list of one or none. @param {Draft} draft @param {Joint} joint */
function pairByName({ joints, pairs }, joint) {
  const stem = joint.name.replace(SIDE, "");
  const alike = joints.filter((one) => one.name !== stem && one.name.replace(SIDE, "") === stem);
  const pair = ["l", "r"].flatMap((side) =>
    alike.find(({ name }) => name.match(SIDE)?.slice(1).join("").toLowerCase().startsWith(side)) ?? []);
  return pair.length === 2 && !pairs.flat().some((one) => pair.includes(one)) ? [pair] : [];
}

/** Add the joints that are new, and a bone from each to the next. @param {Draft} draft @param {string[]} names */
function addChain(draft, names) {
  const chain = names.map((name) => {
    const joint = draft.joints.find((one) => one.name === name) ?? { name };
    if (!draft.joints.includes(joint)) draft.joints.push(joint);
    draft.pairs.push(...pairByName(draft, joint));
    return joint;
  });
  for (const ends of chain.slice(1).map((joint, place) => [chain[place], joint])) {
    const known = draft.bones.some((bone) => ends.every((joint) => bone.includes(joint)));
    if (!known && ends[0] !== ends[1]) draft.bones.push(ends);
  }
}

/** @param {(names: string[]) => unknown} add */
function chainField(add) {
  const take = (/** @type {Event} */ event) => {
    const input = /** @type {HTMLInputElement} */ (event.target);
    const names = input.value.split(",").map((name) => name.trim().replace(/\s+/g, "_")).filter(Boolean);
    input.value = "";
    add(names);
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // which would save the skeleton
    take(event);
  };
  const input = h("input", { placeholder: "neck, left elbow, left paw", onkeydown, onchange: take });
  return field("Or type a limb and press Enter, to add its joints and the bones between them", input);
}

/** @param {Draft} draft @param {(change: () => unknown) => () => void} changing */
function jointList(draft, changing) {
  const { joints } = draft;
  const rows = joints.map((joint, place) => {
    const move = (/** @type {number} */ by) => changing(() => joints.splice(place + by, 0, ...joints.splice(place, 1)));
    const rename = withValue((name) => changing(() => {
      joint.name = name.trim();
      const pair = draft.pairs.find((both) => both.includes(joint));
      if (pair && SIDE.test(joint.name)) nameAsPair(pair, joint.name.replace(SIDE, ""));
      else draft.pairs = [...draft.pairs.filter((both) => both !== pair), ...pairByName(draft, joint)];
    })());
    const remove = changing(() => {
      joints.splice(place, 1);
      draft.bones = draft.bones.filter((bone) => !bone.includes(joint));
      draft.pairs = draft.pairs.filter((pair) => !pair.includes(joint));
    });
    return h("li", { class: "row" },
      h("input", { value: joint.name, required: true, "aria-label": `Joint ${place + 1}`, onchange: rename }),
      iconButton("up", `Move ${joint.name} up`, move(-1), { disabled: place === 0 }),
      iconButton("down", `Move ${joint.name} down`, move(1), { disabled: place === joints.length - 1 }),
      iconButton("close", `Remove ${joint.name}`, remove));
  });
  const add = changing(() => joints.push({ name: `joint_${joints.length + 1}` }));
  return column("Joints", rows, button([icon("add"), "Add a joint"], add));
}

/** @param {Draft} draft @param {(change: () => unknown) => () => void} changing */
function boneList({ joints, bones }, changing) {
  const rows = bones.map((bone, place) => h("li", { class: "row" },
    bone.map((joint, end) => {
      const choose = (/** @type {Joint} */ chosen) => changing(() => (bone[end] = chosen))();
      return jointChoice(joints, joint, `Bone ${place + 1}, end ${end + 1}`, choose);
    }),
    iconButton("close", `Remove bone ${place + 1}`, changing(() => bones.splice(place, 1)))));
  const add = changing(() => bones.push(joints.slice(-2)));
  return column("Bones", rows, button([icon("add"), "Add a bone"], add, { disabled: joints.length < 2 }));
}

/** @param {Draft} draft @param {(change: () => unknown) => () => void} changing */
function pairList({ joints, pairs }, changing) {
  const rows = pairs.map((pair, place) => {
    const unpair = changing(() => {
      pair.forEach((joint, side) => (joint.name = `${joint.name.replace(SIDE, "")}_${side + 1}`));
      pairs.splice(place, 1);
    });
    return h("li", { class: "row" },
      h("span", { class: "cut spacer" }, `${pair[0].name}, ${pair[1].name}`),
      iconButton("close", `Unpair ${pair[0].name}`, unpair));
  });
  const single = joints.filter((joint) => !pairs.flat().includes(joint));
  const add = async () => {
    const pair = single.slice(-2);
    const stem = h("input", { value: pair[0].name.replace(SIDE, ""), required: true });
    const choices = ["Left joint", "Right joint"].map((label, side) =>
      field(label, jointChoice(single, pair[side], label, (chosen) => (pair[side] = chosen))));
    const submit = changing(() => {
      if (pair[0] === pair[1]) throw new Error("Choose two different joints.");
      nameAsPair(pair, stem.value.trim());
      pairs.push(pair);
    });
    const body = [...choices, field("They will be called left_ and right_ followed by", stem)];
    await openDialog({ title: "Mirror pair", body, action: "Pair", submit });
  };
  return column("Mirror pairs", rows, button([icon("add"), "Pair two joints"], add, { disabled: single.length < 2 }));
}

/** @param {Joint[]} joints @param {Joint} chosen @param {string} label @param {(joint: Joint) => unknown} choose */
function jointChoice(joints, chosen, label, choose) {
  /** @type {[number, string][]} */
  const options = joints.map((joint, place) => [place, joint.name]);
  return select(options, joints.indexOf(chosen), (place) => choose(joints[Number(place)]), { "aria-label": label });
}

/** @param {string} title @param {Node[]} rows @param {Node} add */
const column = (title, rows, add) => h("div", { class: "stack" }, h("h3", {}, title), h("ul", {}, rows), add);

/**
 * @param {string | null} name the skeleton to show first, or null for a new one
 * @returns {Promise<string | null>} the name under which one was saved
 */
export async function openSkeletonEditor(name) {
  const { skeletons } = /** @type {Project} */ (await get("/project", { limit: 0 }));
  const named = (/** @type {string} */ wanted) => skeletons.find((one) => one.name === wanted) ?? skeletons[0];
  let draft = name === null ? blankDraft() : draftOf(named(name));
  const body = h("div", { class: "stack" });
  const changing = (/** @type {() => unknown} */ change) => () => {
    const lengths = [...body.querySelectorAll("ul")].map((list) => list.children.length);
    change();
    draw();
    body.querySelectorAll("ul").forEach((list, place) => {
      if (list.children.length !== lengths[place] + 1) return;
      const added = /** @type {HTMLElement} */ (list.lastElementChild?.querySelector("input, select, button"));
      added.focus();
      if (added instanceof HTMLInputElement) added.select();
    });
  };
  const addLimb = (/** @type {string[]} */ names) => {
    addChain(draft, names);
    draw();
    for (const list of body.querySelectorAll("ul")) list.scrollTop = list.scrollHeight;
  };
  /** @type {() => void} */
  const draw = () => {
    const users = draft.replaces ? named(draft.replaces).clips : 0;
    const options = captioned(skeletons.map((skeleton) => skeleton.name));
    if (!draft.replaces) options.push(["", "(new)"]);
    const show = (/** @type {string} */ chosen) => changing(() => (draft = draftOf(named(chosen))))();
    const copy = changing(() => Object.assign(draft, { name: `${draft.name} copy`, replaces: null }));
    const blank = changing(() => (draft = blankDraft()));
    const rename = withValue((value) => (draft.name = value));
    patch(body,
      h("div", { class: "row" },
        select(options, draft.replaces ?? "", show, { "aria-label": "Skeleton" }),
        button("Copy", copy),
        button("New", blank),
        spacer(),
        h("label", { class: "row" }, "Name", h("input", { value: draft.name, required: true, oninput: rename }))),
      h("div", { class: "skeleton-editor" }, [jointList, boneList, pairList].map((list) => list(draft, changing))),
      chainField(addLimb),
      h("p", { class: "muted" },
        users > 0 && `This changes ${count(users, "clip")}. `,
        "Renaming, reordering and adding keep all labels. A removed joint's labels return if its name does."));
  };
  draw();
  const submit = () => post("/skeletons", {
    name: draft.name,
    replaces: draft.replaces,
    joints: draft.joints,
    bones: draft.bones.map((bone) => bone.map((joint) => draft.joints.indexOf(joint))),
  });
  const saved = await openDialog({ title: "Skeletons", body, action: "Save", submit, wide: true });
  return saved ? draft.name.trim() : null;
}
