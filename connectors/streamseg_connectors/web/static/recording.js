// A copy of one of the server's recordings, kept up by asking only for what it lacks.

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
      const [log, width] = [this.logs[name], (1 + this.channels.length) * (name === "bins" ? 2 : 1)];
      const added = typeof items === "string" ? rowsIn(items, width) : items;
      for (const item of added) log.push(item);
      log.splice(0, log.length - (next - first));
      this.cursors[name] = next;
      this.isBehind ||= next < end;
      hasChanged ||= added.length > 0;
    }
    this.chapters = [...this.logs.chapters, ...this.open];
    return hasChanged;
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

  title({ label }) {
    return visible(this.isMotion ? label.split(":")[0] : label);
  }

  words({ keywords, channels }) {
    return visible([...keywords, ...channels].join(", "));
  }

  /** What stands for a chapter where there is no room for words, so that colour is not the only sign. */
  mark(chapter, position) {
    if (!this.isMotion) return String(this.cursors.chapters - this.logs.chapters.length + position + 1);
    return String(chapter.topic ?? (chapter.kind === null ? "?" : letters(chapter.kind)));
  }

  /** Chapters of one subject, item or movement share a colour. Null is for none of them. */
  colour(chapter) {
    if (chapter.item === 0) return null;
    const number = chapter.item ? chapter.item - 1 : (chapter.topic ?? chapter.kind);
    return number === null ? null : number % COLOURS;
  }
}

function rowsIn(base64, width) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  const numbers = new Float32Array(bytes.buffer);
  return Array.from({ length: numbers.length / width }, (_, row) => numbers.slice(row * width, (row + 1) * width));
}
