// The talk, with a heading before each chapter. Lines go in blocks, which are laid out only when in view.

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
  }

  reveal({ start }) {
    const heading = this.headings.get(start);
    if (!heading) return;
    // A block that has never been in view has a guessed height, and the heading may lie beyond it.
    heading.parentNode.style.contentVisibility = "visible";
    this.scroller.to(heading);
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
    recording.chapters.forEach((chapter, position) => {
      const row = rows[firstWhere(rows.length, (place) => rows[place].index >= chapter.start)];
      if (!row || row.index >= (recording.chapters[position + 1]?.start ?? Infinity)) return;
      const heading = stale.get(chapter.start) ?? element("h4");
      stale.delete(chapter.start);
      this.headings.set(chapter.start, heading);
      describeChapter(heading, recording, chapter, position);
      if (heading.nextSibling !== row) row.before(heading);
    });
    for (const heading of stale.values()) heading.remove();
  }
}
