// One story on the page.

const NEWS = { alert: "Alert at", move: "Alert moved to", retract: "Alert withdrawn at", confirm: "Confirmed at" };
const ENDINGS = { error: "stopped by an error", idle: "ended in silence", interrupted: "interrupted" };

class Panel {
  constructor(story) {
    this.story = story;
    this.root = document.getElementById("panel").content.firstElementChild.cloneNode(true);
    this.find = (selector) => this.root.querySelector(selector);
    this.root.ariaLabel = this.find(".name").textContent = visible(story.name);
    this.root.classList.add(story.kind);
    this.find(story.isMotion ? ".talk" : ".motor").remove();
    this.find(".chapters h3").textContent = story.isMotion ? "Segments" : "Chapters";
    this.find(".reference").hidden = !story.reference;
    this.pick = (chapter) => {
      this.timeline.reveal(chapter);
      this.transcript?.reveal(chapter);
    };
    this.side = new Scroller(this.find(".side"), story.live);
    this.timeline = new Timeline(this.root, story, this.pick);
    this.transcript = story.isMotion ? null : new Transcript(this.root, story);
  }

  update() {
    const { story, find } = this;
    const told = story.logs.news.at(-1);
    this.root.classList.toggle("live", story.live);
    setText(find(".state"), story.live ? "● live" : (ENDINGS[story.end.reason] ?? "ended"));
    setText(find(".now"), story.live ? this.present() : this.summary());
    setText(find(".news"), told && story.live ? `${NEWS[told.type]} ${story.place(told.index, told.time)}` : "");
    showChapters(find(".chapters ol"), story, this.pick);
    showAgenda(find(".agenda"), story);
    if (story.isMotion) showMotorTopics(find(".motor table"), story);
    if (!story.agenda.length) this.side.update();
    this.transcript?.update();
    this.timeline.draw();
    if (story.all_channels > story.channels.length) {
      setText(find(".chapters h3"), `Segments (the timeline draws ${story.channels.length} of ${story.all_channels} channels)`);
    }
  }

  /** With an agenda or an ordered model, only a `current` event names the item or the topic. */
  present() {
    const { story } = this;
    const latest = story.chapters.at(-1);
    if (story.current?.item === 0) return "Now: off the agenda";
    if (story.current && !story.isMotion) return `Now: ${visible(story.current.title)}`;
    const isGuess = !story.current && (latest?.item ?? latest?.topic ?? null) !== null;
    return latest && !isGuess ? `Now: ${story.title(latest)}` : "";
  }

  summary() {
    const { story } = this;
    const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
    const [part, record] = story.isMotion ? ["segment", "frame"] : ["chapter", "utterance"];
    const length = story.origin === null && story.isMotion ? [] : [story.amount(story.now)];
    return [counted(story.cursors.chapters, part), ...length, counted(story.seen, record)].join(" · ");
  }
}
