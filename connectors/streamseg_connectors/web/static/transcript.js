// The talk, with a heading before each chapter and part. Lines go in blocks, which are laid out only when in view.

const BLOCK = 60;

class Transcript {
  constructor(root, recording) {
    Object.assign(this, { recording, box: root.querySelector(".transcript"), latest: root.querySelector(".latest") });
    this.rows = [];
    this.headings = new Map();
    this.scroller = new Scroller(this.box, recording.live, () => (this.latest.hidden = this.scroller.keepsUp || !recording.live));
    this.latest.onclick = () => this.scroller.toEnd();
  }

  update() {
    const { lines } = this.recording.logs;
    const last = this.rows.at(-1)?.index ?? -1;
    const fresh = firstWhere(lines.length, (place) => lines[place][0] > last);
    for (let place = fresh; place < lines.length; place++) this.add(lines[place], lines[place - 1]);
    while (this.rows[BLOCK]?.index <= lines[0]?.[0]) this.rows.splice(0, BLOCK)[0].parentNode.remove();
    this.placeHeadings();
    this.scroller.update();
    if (this.awaited) this.open(this.awaited);
  }

  /** The first line in view, or null while it keeps up. */
  get bookmark() {
    const { rows, scroller } = this;
    if (this.awaited || scroller.keepsUp) return this.awaited ?? null;
    const row = rows[firstWhere(rows.length, (place) => scroller.offsetOf(rows[place]) >= 0)];
    return row ? { index: row.index, offset: scroller.offsetOf(row) } : null;
  }

  /** A service that is catching up may not have sent that line yet. */
  open(bookmark) {
    const row = bookmark && this.rows.find(({ index }) => index >= bookmark.index);
    this.awaited = row ? null : bookmark;
    if (row) this.show(row, bookmark.offset);
  }

  reveal(chapter) {
    const heading = this.headings.get(keyOf(chapter));
    if (heading) this.show(heading, 0);
  }

  show(node, offset) {
    // A block that has never been in view has a guessed height, and the node may lie beyond it.
    node.parentNode.style.contentVisibility = "visible";
    this.scroller.to(node, offset);
  }

  add([index, , time, speaker, text], before) {
    if (this.rows.length % BLOCK === 0) this.box.append(element("div", "block"));
    const who = element("bdi", speaker === before?.[3] ? "speaker again" : "speaker", visible(speaker ?? ""));
    const said = element("span", "", ...(speaker ? [who, " "] : []), visible(text));
    said.dir = "auto";
    const row = Object.assign(element("p", "line", element("time", "", this.recording.place(index, time)), said), { index });
    this.box.lastChild.append(row);
    this.rows.push(row);
  }

  placeHeadings() {
    const { recording, rows } = this;
    const stale = this.headings;
    this.headings = new Map();
    // From the last back, so that a chapter's heading goes before that of its first part.
    let [lastRow, next] = [null, null];
    for (const chapter of [...recording.outline].reverse()) {
      const [key, row] = [keyOf(chapter), rows[firstWhere(rows.length, (place) => rows[place].index >= chapter.start)]];
      if (!row || row.index >= chapter.stop) continue;
      const heading = stale.get(key) ?? element(`h${Math.min(3 + chapter.level, 6)}`, `heading level-${chapter.level}`);
      stale.delete(key);
      this.headings.set(key, heading);
      describeChapter(heading, recording, chapter);
      if (row !== lastRow) lastRow = next = row;
      if (heading.nextSibling !== next) next.before(heading);
      next = heading;
    }
    for (const heading of stale.values()) heading.remove();
  }
}
