// Lays snapshots out in rows and lanes. Each has one parent at most, so lines fork going up and never cross back.

/**
 * @typedef {object} Row
 * @property {Api.Snapshot} snapshot
 * @property {number} lane Where its dot is.
 * @property {number[]} children The lanes that come down to the dot.
 * @property {number[]} passing The lanes that go by.
 * @property {number | undefined} parent The lane in which its line goes on, if its parent is further down.
 */

/** From this lane on, siblings share a line to their parent, so that hundreds of them still fit. */
const crowded = 6;

/**
 * @param {Api.Snapshot[]} snapshots Newest first.
 * @param {string | undefined} head The snapshot whose line gets lane 0.
 * @returns {Row[]}
 */
export function layOut(snapshots, head) {
  const below = new Set(snapshots.map(({ id }) => id));
  /** @type {(string | undefined)[]} The snapshot that each lane leads down to. */
  const lanes = [];

  /** @param {string} id */
  const freeLane = (id) => {
    let lane = head && id !== head ? 1 : 0;
    while (lanes[lane]) lane++;
    return lane;
  };

  return snapshots.map((snapshot) => {
    const { id, parent_id } = snapshot;
    below.delete(id);
    const children = lanes.flatMap((awaited, lane) => (awaited === id ? lane : []));
    const passing = lanes.flatMap((awaited, lane) => (awaited && awaited !== id ? lane : []));
    const lane = id === head ? 0 : (children[0] ?? freeLane(id));
    for (const child of children) lanes[child] = undefined;
    if (!parent_id || !below.has(parent_id)) return { snapshot, lane, children, passing, parent: undefined };

    const parent = lane >= crowded && lanes.includes(parent_id) ? lanes.lastIndexOf(parent_id) : lane;
    lanes[parent] = parent_id;
    return { snapshot, lane, children, passing, parent };
  });
}
