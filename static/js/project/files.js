/** From what was chosen or dropped to the clips in it. */

/** @typedef {{file: File, folder: string}} Picked */
/** @typedef {{name: string, files: File[]}} Source */

const PICTURE = /\.(jpe?g|png|bmp|tiff?|webp)$/i;
const VIDEO = /\.(mp4|m4v|mov|avi|mkv|webm|gif|zip)$/i;

/** @param {Iterable<File>} files of a file input @returns {Picked[]} */
export function chosen(files) {
  return [...files].map((file) => ({ file, folder: file.webkitRelativePath.split("/").slice(0, -1).join("/") }));
}

/** @param {DataTransfer} transfer @returns {Promise<Picked[]>} */
export async function dropped(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const walks = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? walk(entry, "") : [{ file: /** @type {File} */ (item.getAsFile()), folder: "" }];
  });
  return (await Promise.all(walks)).flat();
}

/** @param {FileSystemEntry} entry @param {string} folder @returns {Promise<Picked[]>} */
async function walk(entry, folder) {
  if (entry.isFile) {
    const file = await new Promise((take, fail) => /** @type {FileSystemFileEntry} */ (entry).file(take, fail));
    return [{ file, folder }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((take, fail) => reader.readEntries(take, fail));
    if (!batch.length) return found;
    for (const child of batch) found.push(...(await walk(child, entry.fullPath)));
  }
}

/**
 * The pictures of one folder are one clip, and each other file is one. In folders, only videos count among those.
 * @param {Picked[]} picked @returns {Source[]}
 */
export function sources(picked) {
  /** @type {Map<string, Source>} */
  const frames = new Map();
  const videos = [];
  for (const { file, folder } of picked) {
    if (folder && file.name.startsWith(".")) continue;
    if (PICTURE.test(file.name)) {
      if (!frames.has(folder)) frames.set(folder, { name: folder.split("/").at(-1) || file.name, files: [] });
      frames.get(folder)?.files.push(file);
    } else if (!folder || VIDEO.test(file.name)) {
      videos.push({ name: file.name, files: [file] });
    }
  }
  return [...videos, ...frames.values()];
}
