// Which stretch of a recording is in view, and the flags of its open alerts.

const STEPS = 1000;
const FLAG_WIDTH = 80;

class Timeline {
  /** `onPick` gets the chapter that is clicked. */
  constructor(root, recording, onPick) {
    const find = (selector) => root.querySelector(selector);
    Object.assign(this, { recording, canvas: find("canvas"), flags: find(".flags"), pan: find(".pan"), chosen: null });
    // A span of null shows it all, and a begin of null keeps to the latest. Until one is chosen, the span follows L.
    const isLong = recording.now > 25 * recording.length;
    this.lengthsInView = recording.isMotion && (recording.live || isLong) ? (recording.levels.length > 1 ? 4 : 9) : null;
    this.begin = this.span && !recording.live ? 0 : null;

    find(".in").onclick = () => this.zoom(0.5);
    find(".out").onclick = () => this.zoom(2);
    find(".whole").onclick = () => this.show(null, null);
    this.pan.oninput = () => {
      const share = this.pan.valueAsNumber / STEPS;
      this.show(share < 1 ? share * (recording.now - this.span) : null, this.span);
    };
    this.canvas.onclick = ({ offsetX, offsetY }) => {
      let chapter = recording.levels[this.painter.depth(offsetY)].findLast(({ at }) => at <= this.painter.at(offsetX));
      while (chapter?.parent?.parts.length === 1) chapter = chapter.parent;
      if (chapter) onPick(chapter);
    };
    new ResizeObserver(() => this.painter?.width !== this.canvas.clientWidth && this.draw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.draw();
  }

  get span() {
    return this.chosenSpan === undefined ? this.lengthsInView && this.lengthsInView * this.recording.length : this.chosenSpan;
  }

  /** While it is live, a whole recording grows in steps, so that what is drawn mostly stands still. */
  get view() {
    const { now, live, length } = this.recording;
    const whole = live ? 3 * length * 1.25 ** Math.max(0, Math.ceil(Math.log(now / length / 2.9) / Math.log(1.25))) : now;
    const span = this.span ?? (whole || length);
    const latest = Math.max(0, now - (live ? 0.95 : 1) * span);
    const begin = this.span === null ? 0 : Math.max(0, Math.min(this.begin ?? latest, latest));
    return [begin, begin + span];
  }

  zoom(factor) {
    const [begin, end] = this.view;
    const span = Math.max(factor * (end - begin), Math.min(...this.recording.lengths) / 4);
    const keepsUp = this.begin === null && this.recording.live;
    if (span >= this.recording.now && factor > 1) this.show(null, null);
    else this.show(keepsUp ? null : (begin + end - span) / 2, span);
  }

  /** Brings a chapter into view and highlights it. With null, a live view goes back to keeping up. */
  choose(chapter) {
    this.chosen = chapter;
    if (chapter && this.span !== null) this.begin = Math.min((chapter.at + chapter.until - this.span) / 2, chapter.at);
    if (!chapter && this.recording.live) this.begin = null;
    this.draw();
  }

  show(begin, span) {
    Object.assign(this, { begin, chosenSpan: span });
    this.draw();
  }

  draw() {
    const { recording, pan } = this;
    if (!this.canvas.clientWidth) return;
    const [begin, end] = this.view;
    this.painter = new Painter(this.canvas, recording, begin, end, this.chosen);
    this.painter.paint();
    pan.disabled = this.span === null || this.span >= recording.now;
    pan.value = this.begin === null || pan.disabled ? STEPS : (STEPS * begin) / (recording.now - this.span);
    pan.ariaValueText = `from ${recording.amount(begin)} to ${recording.amount(Math.min(end, recording.now))}`;
    const names = (channels) => channels.map((channel) => visible(recording.channels[channel])).join(", ");
    const { drawn, named } = this.painter;
    this.canvas.ariaLabel = [
      `Timeline of ${recording.amount(recording.now)}. The list below names its parts.`,
      drawn.length ? ` Channels: ${names(drawn)}.` : "",
      named.length ? ` Highlighted: ${names(named)}.` : "",
    ].join("");
    this.raiseFlags(recording.open.flatMap(({ alert }) => (alert?.at >= begin && alert.at <= end ? [alert] : [])));
  }

  raiseFlags(alerts) {
    const flags = keepInStep(this.flags, alerts, ({ id }) => id, () => element("div", "flag", element("span")));
    // From the latest back, each label takes the side that is free, or gives way.
    let free = this.painter.width;
    [...alerts.entries()].reverse().forEach(([place, { id, index, at, probability }]) => {
      const [flag, x] = [flags[place], this.painter.x(at)];
      const isLeftward = x + FLAG_WIDTH > free;
      Object.assign(flag.dataset, { id, index });
      flag.style.left = `${x}px`;
      flag.classList.toggle("leftward", isLeftward);
      flag.firstChild.style.visibility = x > free + 1 ? "hidden" : "";
      free = Math.min(free, x - FLAG_WIDTH * isLeftward);
      setText(flag.firstChild, `alert ${percent(probability)}`);
    });
  }
}
