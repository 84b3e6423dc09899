// A copy of one of the server's recordings, kept up by asking only for what it lacks.

const MOST_DRAWN = 24;

class Recording {
  constructor(id) {
    this.id = id;
    this.cursors = {};
    this.logs = { lines: [], chapters: [], points: [], news: [], samples: [], bins: [] };
    this.isBehind = true;
  }

  /** Returns whether anything has changed. */
  take({ logs, ...head }) {
    const summary = JSON.stringify(head);
    let hasChanged = summary !== this.summary;
    Object.assign(this, head, { summary, isBehind: false });
    for (const [name, { first, next, end, items }] of Object.entries(logs)) {
      const [log, width] = [(this.logs[name] ??= []), (1 + this.channels.length) * (name === "bins" ? 2 : 1)];
      const added = typeof items === "string" ? rowsIn(items, width) : items;
      // A service that has restarted may be back at its last checkpoint.
      log.splice(Math.max(log.length - Math.max((this.cursors[name] ?? 0) - (next - added.length), 0), 0));
      for (const item of added) log.push(item);
      log.splice(0, log.length - (next - first));
      // Then it may also have items again that were replaced here.
      if (log.length < next - first) log.length = 0;
      const cursor = first + log.length;
      hasChanged ||= added.length > 0 || cursor !== this.cursors[name];
      this.cursors[name] = cursor;
      this.isBehind ||= cursor < end;
    }
    if (hasChanged) this.arrange();
    return hasChanged;
  }

  /** Gives each chapter its level, mark, colour and parts. The outline has a chapter's parts after it. */
  arrange() {
    const finer = this.open_parts.map((open, place) => [...this.logs[`level${place + 2}.chapters`], ...open]);
    this.chapters = [...this.logs.chapters, ...this.open];
    this.levels = [this.chapters, ...finer];
    this.levels.forEach((chapters, depth) => {
      const coarser = this.levels[depth - 1] ?? [];
      chapters.forEach((chapter, position) => {
        const parent = coarser[firstWhere(coarser.length, (place) => coarser[place].start > chapter.start) - 1];
        const number = depth ? parent?.parts.push(chapter) : this.counts[0] - this.logs.chapters.length + position + 1;
        Object.assign(chapter, { level: depth + 1, parent, parts: [], stop: chapters[position + 1]?.start ?? Infinity });
        chapter.mark = this.mark(chapter, number);
        chapter.colour = parent && !this.isMotion ? parent.colour : this.colour(chapter);
      });
    });
    // An only part would just repeat its chapter.
    const within = ({ parts }) => parts.flatMap((part) => (parts.length > 1 ? [part, ...within(part)] : within(part)));
    this.outline = this.chapters.flatMap((chapter) => [chapter, ...within(chapter)]);
  }

  /** The channels that a segment names, by their places. A marker stands for its coordinates. */
  namedBy(chapter) {
    const names = new Set(chapter?.channels.map((name) => name.toLowerCase()));
    return [...this.channels.keys()].filter((at) => [this.channels[at], this.parts[at]].some((name) => names.has(name.toLowerCase())));
  }

  /** The channels to draw: the chosen segment's, then those that settled ones name most, then an even sample. */
  drawn(chosen) {
    const places = [...this.channels.keys()];
    if (places.length <= MOST_DRAWN) return places;
    const [counts, ranks] = [new Map(), places.map(() => 0)];
    for (const { channels } of this.logs.chapters.length ? this.logs.chapters : this.open) {
      for (const name of channels) counts.set(name, (counts.get(name) ?? 0) + 1);
    }
    for (const [name, count] of counts) for (const at of this.namedBy({ channels: [name] })) ranks[at] += count;
    for (let step = 0; step < MOST_DRAWN; step++) ranks[Math.round((step * (places.length - 1)) / (MOST_DRAWN - 1))] += 0.5;
    for (const at of this.namedBy(chosen)) ranks[at] = Number.MAX_VALUE;
    return places.sort((one, other) => ranks[other] - ranks[one]).slice(0, MOST_DRAWN).sort((one, other) => one - other);
  }

  /** What a chapter of an earlier update has become, if it is still there. An alert may have moved. */
  latestOf({ level, start, alert }) {
    return this.levels[level - 1]?.find((each) => each.start === start || (alert && each.alert?.id === alert.id)) ?? null;
  }

  /** What a recording has in common with itself after a restart that gave it a new id. */
  get identity() {
    return JSON.stringify([this.kind, this.origin, this.logs.lines[0]]);
  }

  /** The present L, in seconds. */
  get length() {
    return this.lengths[0];
  }

  /** How far the curve spreads a boundary's probability, which goes by the L of that time. */
  radius(at) {
    return this.radii[Math.max(firstWhere(this.radii.length, (place) => this.radii[place][0] > at) - 1, 0)][1];
  }

  get isMotion() {
    return this.kind === "motion";
  }

  /** The time of a record, or its number if it has none. */
  place(index, time) {
    return time === null ? `#${index}` : clock(time, this.isMotion ? 1 : 0);
  }

  /** How long a stretch is: in time if the records have times, and otherwise in what they do have. */
  amount(seconds) {
    if (this.origin !== null) return duration(seconds, this.isMotion ? 1 : 0);
    return `${Math.round(seconds * this.pace).toLocaleString()} ${this.isMotion ? "frames" : "words"}`;
  }

  title({ label, title }) {
    return visible(this.isMotion && label !== title ? label.split(":")[0] : label);
  }

  words({ keywords, channels }) {
    return visible([...keywords, ...channels].join(", "));
  }

  /** What stands for a chapter where there is no room for words, so that colour is not the only sign. */
  mark({ level, parent, topic, kind, badge }, number) {
    if (badge) return badge;
    if (!this.isMotion) return parent ? `${parent.mark}.${number}` : String(number ?? "");
    const mark = String(topic ?? (kind === null ? "?" : letters(kind)));
    return level > 1 ? mark.toLowerCase() : mark;
  }

  /** Chapters of one subject, item or movement share a colour. */
  colour(chapter) {
    if (chapter.badge) return chapter.shade;
    if (chapter.item === 0) return null;
    return chapter.item ? chapter.item - 1 : (chapter.topic ?? chapter.kind);
  }
}

function rowsIn(base64, width) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  const numbers = new Float32Array(bytes.buffer);
  return Array.from({ length: numbers.length / width }, (_, row) => numbers.slice(row * width, (row + 1) * width));
}
