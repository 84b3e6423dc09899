// Draws a stretch of a recording. The work goes by the pixels and the capped logs, not by the recording's length.

const FLAGS = 22;
const BAND = 30;
const FINER_BAND = 22;
const CURVE = 56;
const AXIS = 22;
const GAP = 6;
const TICKS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];

class Painter {
  /** `chosen` is the chapter to highlight, or null. */
  constructor(canvas, recording, begin, end, chosen) {
    Object.assign(this, { recording, begin, end, chosen, width: canvas.clientWidth });
    [this.drawn, this.named] = [recording.drawn(chosen), recording.namedBy(chosen)];
    const count = this.drawn.length;
    this.lane = count ? Math.max(12, Math.min(70, Math.floor((window.innerHeight > 860 ? 290 : 230) / count))) : 0;
    const longest = Math.max(5, ...recording.channels.map((name) => name.length));
    this.left = Math.min(6.3 * longest + 8, this.width < 500 ? 92 : 140) | 0;
    this.bandsEnd = this.top(recording.levels.length);
    this.curveTop = this.bandsEnd + GAP + (count ? count * this.lane + GAP : 0);
    this.bottom = this.curveTop + CURVE;

    const [height, ratio] = [this.bottom + AXIS, window.devicePixelRatio];
    canvas.style.height = `${height}px`;
    [canvas.width, canvas.height] = [this.width * ratio, height * ratio];
    this.pen = canvas.getContext("2d");
    this.pen.scale(ratio, ratio);
    this.pen.textBaseline = "middle";
    const [style, known] = [getComputedStyle(canvas), {}];
    this.ink = (name) => (known[name] ??= style.getPropertyValue(`--${name}`));
    this.font = (size, weight = 400) => `${weight} ${size}px ${style.fontFamily}`;
  }

  x(at) {
    return this.left + ((at - this.begin) / (this.end - this.begin)) * (this.width - this.left);
  }

  at(x) {
    return this.begin + ((x - this.left) / (this.width - this.left)) * (this.end - this.begin);
  }

  /** Each level has a band. The first is at depth 0. */
  top(depth) {
    return FLAGS + (depth && BAND + (depth - 1) * FINER_BAND);
  }

  /** Outside the bands, it is the first level that counts. */
  depth(y) {
    return y < this.top(1) || y >= this.bandsEnd ? 0 : 1 + Math.floor((y - this.top(1)) / FINER_BAND);
  }

  paint() {
    this.axis();
    this.captions();
    this.pen.beginPath();
    this.pen.rect(this.left, 0, this.width, this.bottom + 1);
    this.pen.clip();
    this.recording.levels.forEach((chapters, depth) => this.band(chapters, depth));
    this.drawn.forEach((channel, lane) => this.channel(channel, lane));
    this.curve();
    this.boundaries();
    if (this.chosen) this.frame(this.chosen);
  }

  axis() {
    const { pen, recording } = this;
    const isTimed = recording.origin !== null;
    const [scale, origin] = isTimed ? [1, recording.origin] : [recording.pace, 0];
    const least = (scale * (this.end - this.begin) * 80) / (this.width - this.left);
    const round = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
    const step = isTimed ? (TICKS.find((each) => each >= least) ?? DAY * Math.ceil(least / DAY)) : Math.max(round, 1);
    [pen.font, pen.textAlign] = [this.font(11), "center"];
    const first = Math.ceil((scale * this.begin + origin) / step);
    for (let count = first; count < first + 100 && count * step <= scale * this.end + origin; count++) {
      const [tick, x] = [count * step, this.x((count * step - origin) / scale)];
      pen.fillStyle = this.ink("rule");
      pen.fillRect(Math.round(x), this.bottom, 1, 4);
      pen.fillStyle = this.ink("quiet");
      const label = isTimed ? tickLabel(tick, step < 0.1 ? 2 : step < 1 ? 1 : 0) : tick ? recording.amount(tick / scale) : "0";
      if (x + pen.measureText(label).width / 2 < this.width) pen.fillText(label, x, this.bottom + 13);
    }
    pen.fillStyle = this.ink("rule");
    for (const y of [this.curveTop, this.bottom]) pen.fillRect(this.left, y, this.width, 1);
  }

  captions() {
    const { pen } = this;
    [pen.font, pen.textAlign, pen.fillStyle] = [this.font(10), "right", this.ink("quiet")];
    pen.fillText("100%", this.left - 6, this.curveTop + 6);
    pen.fillText("0", this.left - 6, this.bottom - 3);
    this.drawn.forEach((channel, lane) => {
      const [isNamed, y] = [this.named.includes(channel), this.bandsEnd + GAP + (lane + 0.5) * this.lane];
      [pen.font, pen.fillStyle] = [this.font(10, isNamed ? 700 : 400), this.ink(isNamed ? "accent" : "quiet")];
      pen.fillText(this.fitted(visible(this.recording.channels[channel]), this.left - 6), this.left - 6, y);
    });
  }

  fitted(text, room) {
    const fits = (length) => this.pen.measureText(`${text.slice(0, length)}…`).width <= room;
    if (this.pen.measureText(text).width <= room) return text;
    const length = firstWhere(text.length, (each) => !fits(each + 1));
    return length > 2 ? `${text.slice(0, length)}…` : "";
  }

  band(chapters, depth) {
    const { pen, recording } = this;
    const [top, floor] = [this.top(depth) + (depth ? 2 : 0), this.top(depth + 1)];
    const [middle, size] = [(top + floor) / 2, depth ? 11 : 12];
    pen.textAlign = "left";
    for (const chapter of chapters) {
      const [from, to] = [Math.max(this.x(chapter.at), this.left), Math.min(this.x(chapter.until), this.width)];
      if (to <= from) continue;
      pen.fillStyle = colourOf(chapter.colour, this.ink);
      pen.fillRect(from, top, to - from, floor - top);
      pen.globalAlpha = 0.3;
      if (recording.isMotion && !depth) pen.fillRect(from, this.bandsEnd, to - from, this.curveTop - GAP - this.bandsEnd);
      pen.globalAlpha = 1;
      if (depth && to - from > 3 && from > this.left) this.divider(from, top, floor, chapter.alert);
      if (to - from < 10 || chapter.parent?.parts.length === 1) continue;
      [pen.font, pen.fillStyle] = [this.font(size, 700), this.ink("text")];
      const used = pen.measureText(chapter.mark).width;
      const inset = Math.min(7, (to - from - used) / 2);
      if (inset > 0) pen.fillText(chapter.mark, from + inset, middle);
      pen.font = this.font(size);
      const isNamed = !recording.isMotion || chapter.label === chapter.title;
      const words = isNamed ? recording.title(chapter) : recording.words(chapter);
      if (to - from - used > (recording.isMotion ? (isNamed ? 40 : 110) : 60)) pen.fillText(this.fitted(words, to - from - used - 17), from + used + 13, middle);
    }
  }

  /** Between two parts. It is dashed while it is only an alert. */
  divider(x, top, floor, isAlert) {
    this.pen.fillStyle = this.ink(isAlert ? "alert" : "quiet");
    const [dash, step] = isAlert ? [3, 5] : [floor - top, Infinity];
    for (let y = top; y < floor; y += step) this.pen.fillRect(Math.round(x), y, isAlert ? 2 : 1, dash);
  }

  /** The lowest and highest value in each column of pixels, from bins as far as there are no samples. */
  columns(channel) {
    const { samples, bins } = this.recording.logs;
    const [half, columns] = [1 + this.recording.channels.length, []];
    const add = (at, low, high) => {
      const [x, last] = [Math.round(this.x(at)), columns.at(-1)];
      if (!Number.isFinite(low + high)) return;
      if (last?.x !== x) columns.push({ x, low, high });
      else [last.low, last.high] = [Math.min(last.low, low), Math.max(last.high, high)];
    };
    const inView = (rows, until) => {
      const from = firstWhere(rows.length, (place) => rows[place][0] >= this.begin);
      return rows.slice(Math.max(from - 1, 0), firstWhere(rows.length, (place) => rows[place][0] > until) + 1);
    };
    const sampled = samples[0]?.[0] ?? Infinity;
    for (const bin of sampled > this.begin ? inView(bins, Math.min(this.end, sampled)) : []) {
      if (bin[half] < sampled) add((bin[0] + bin[half]) / 2, bin[1 + channel], bin[half + 1 + channel]);
    }
    for (const row of inView(samples, this.end)) add(row[0], row[1 + channel], row[1 + channel]);
    return columns;
  }

  /** A channel keeps the scale of its whole range, so that its noise at rest does not look like movement. */
  range(channel, columns) {
    const half = 1 + this.recording.channels.length;
    let [low, high] = [Infinity, -Infinity];
    const widen = (least, most) => {
      if (Number.isFinite(least + most)) [low, high] = [Math.min(low, least), Math.max(high, most)];
    };
    for (const bin of this.recording.logs.bins) widen(bin[1 + channel], bin[half + 1 + channel]);
    for (const column of columns) widen(column.low, column.high);
    return high > low ? [low, high] : [low - 1, high + 1];
  }

  channel(channel, lane) {
    const { pen } = this;
    const columns = this.columns(channel);
    const [low, high] = this.range(channel, columns);
    const floor = this.bandsEnd + GAP + (lane + 1) * this.lane - 1;
    const y = (value) => floor - ((value - low) / (high - low)) * (this.lane - 2);
    pen.beginPath();
    for (const column of columns) pen.lineTo(column.x, y(column.high) - 0.5);
    for (const column of columns.reverse()) pen.lineTo(column.x, y(column.low) + 0.5);
    const isNamed = this.named.includes(channel);
    pen.fillStyle = pen.strokeStyle = this.ink(isNamed ? "accent" : "wave");
    [pen.lineWidth, pen.globalAlpha] = isNamed ? [0.8, 1] : [0.4, this.named.length ? 0.3 : 1];
    pen.fill();
    pen.stroke();
    pen.globalAlpha = 1;
  }

  frame({ level, at, until }) {
    const { pen } = this;
    const [from, top] = [this.x(at) + 1, this.top(level - 1) + 1];
    [pen.strokeStyle, pen.lineWidth] = [this.ink("accent"), 3];
    pen.strokeRect(from, top, Math.max(this.x(until) - from - 1, 1), this.bottom - top - 1);
  }

  /** A boundary's probability spreads over its neighbours, so each column shows the most near any of its places. */
  curve() {
    const { pen, recording } = this;
    const settled = recording.logs.points;
    const points = [...settled, ...recording.unsettled.filter(([at]) => at > (settled.at(-1)?.[0] ?? -1))];
    const sums = [0];
    for (const [, probability] of points) sums.push(sums.at(-1) + probability);
    const before = (at) => firstWhere(points.length, (place) => points[place][0] >= at);
    const near = (at) => Math.min(sums[before(at + recording.radius(at))] - sums[before(at - recording.radius(at))], 1);
    const last = Math.min(this.x(recording.now), this.width);
    pen.beginPath();
    pen.moveTo(this.left, this.bottom);
    for (let x = this.left, next = before(this.begin); x <= last; x++) {
      let most = near(this.at(x));
      for (; points[next]?.[0] < this.at(x + 1); next++) most = Math.max(most, near(points[next][0]));
      pen.lineTo(x, this.bottom - most * CURVE);
    }
    pen.lineTo(last, this.bottom);
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [this.ink("curve-fill"), this.ink("accent"), 1];
    pen.fill();
    pen.stroke();
  }

  boundaries() {
    const { pen, recording } = this;
    const firm = recording.chapters.filter(({ start, alert, at }) => start && !alert && at >= this.begin && at <= this.end);
    // So many lines would hide all else.
    pen.fillStyle = this.ink("text");
    for (const { at } of firm.length < this.width / 8 ? firm : []) {
      pen.fillRect(Math.round(this.x(at)) - 0.5, FLAGS, 1.5, this.bottom - FLAGS);
    }
    [pen.font, pen.textAlign] = [this.font(12), "center"];
    for (const at of recording.reference ?? []) pen.fillText("◆", this.x(at), FLAGS - 8);
  }
}
