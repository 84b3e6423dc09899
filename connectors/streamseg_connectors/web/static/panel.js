// One recording on the page.

const NEWS = { alert: "Alert at", move: "Alert moved to", retract: "Alert withdrawn at", confirm: "Confirmed at" };
const ENDINGS = { error: "stopped by an error", idle: "ended in silence", interrupted: "interrupted" };

class Panel {
  constructor(recording) {
    this.recording = recording;
    this.root = document.getElementById("panel").content.firstElementChild.cloneNode(true);
    this.find = (selector) => this.root.querySelector(selector);
    this.root.ariaLabel = this.find(".name").textContent = visible(recording.name);
    this.root.classList.add(recording.kind);
    this.find(recording.isMotion ? ".talk" : ".motor").remove();
    this.find(".chapters h3").textContent = recording.isMotion ? "Segments" : "Chapters";
    this.find(".reference").hidden = !recording.reference;
    this.find(".utc").hidden = !(recording.origin >= UNIX_TIMES_FROM);
    this.pick = this.pick.bind(this);
    this.side = new Scroller(this.find(".side"), recording.live);
    this.timeline = new Timeline(this.root, recording, this.pick);
    this.transcript = recording.isMotion ? null : new Transcript(this.root, recording);
  }

  /** A movement that is chosen again is let go. On a narrow screen, what shows the choice may be out of sight. */
  pick(chapter) {
    const { recording, timeline } = this;
    timeline.choose(recording.isMotion && chapter === timeline.chosen ? null : chapter);
    const row = showChapters(this.find(".chapters ol"), recording, timeline.chosen, this.pick);
    if (!row) return;
    this.side.reveal(row);
    this.transcript?.reveal(chapter);
    this.find(recording.isMotion ? ".timeline" : ".talk").scrollIntoView({ block: "nearest" });
  }

  /** Where the reader is, for a panel that takes this one's place. */
  get bookmark() {
    const { begin, chosenSpan, chosen } = this.timeline;
    return { view: { begin, chosenSpan, chosen }, side: this.side.bookmark, line: this.transcript?.bookmark };
  }

  open({ view, side, line }) {
    Object.assign(this.timeline, view);
    this.update();
    this.side.open(side);
    this.transcript?.open(line);
  }

  update() {
    const { recording, find, timeline } = this;
    const told = recording.logs.news.at(-1);
    this.root.classList.toggle("live", recording.live);
    setText(find(".state"), recording.live ? "● live" : (ENDINGS[recording.end.reason] ?? "ended"));
    setText(find(".now"), recording.live ? this.present() : this.summary());
    setText(find(".news"), told && recording.live ? this.news(told) : "");
    setText(find(".length"), `typical length: ${recording.length_in_words}`);
    timeline.chosen &&= recording.latestOf(timeline.chosen);
    showChapters(find(".chapters ol"), recording, timeline.chosen, this.pick);
    showAgenda(find(".agenda"), recording);
    if (recording.isMotion) showMotorTopics(find(".motor table"), recording);
    if (!recording.agenda.length) this.side.update();
    this.transcript?.update();
    timeline.draw();
    setText(find(".drawn"), recording.all_channels > MOST_DRAWN ? `${MOST_DRAWN} of ${recording.all_channels} channels` : "");
  }

  news({ type, index, time, level }) {
    return `${NEWS[type]} ${this.recording.place(index, time)}${level > 1 ? `, level ${level}` : ""}`;
  }

  /** With an agenda or an ordered model, only a `current` event names the item or the topic. */
  present() {
    const { recording } = this;
    const latest = recording.chapters.at(-1);
    if (recording.current?.item === 0) return "Now: off the agenda";
    if (recording.current && !recording.isMotion) return `Now: ${visible(recording.current.title)}`;
    const isGuess = !recording.current && (latest?.item ?? latest?.topic ?? null) !== null;
    return latest && !isGuess ? `Now: ${recording.title(latest)}` : "";
  }

  summary() {
    const { recording } = this;
    const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
    const [part, record] = recording.isMotion ? ["segment", "frame"] : ["chapter", "utterance"];
    const length = recording.origin === null && recording.isMotion ? [] : [recording.amount(recording.now)];
    const finest = recording.counts.slice(1).at(-1);
    const parts = finest ? ` in ${counted(finest, "part")}` : "";
    return [counted(recording.counts[0], part) + parts, ...length, counted(recording.seen, record)].join(" · ");
  }
}
