// The list of streams at the top, and its filter.

const MOST_LISTED = 40;
const FILTERED_FROM = 9;
const byName = new Intl.Collator([], { numeric: true }).compare;

class StreamList {
  /** `onChange` is called when the filter has changed. */
  constructor(onChange) {
    [this.filter, this.links, this.rest] = ["filter", "streams", "unlisted"].map((id) => document.getElementById(id));
    this.rows = [];
    this.filter.oninput = onChange;
    this.filter.onkeydown = ({ key, isComposing }) => key === "Enter" && !isComposing && this.links.firstElementChild?.click();
  }

  /** Live ones go first, then by name, and a stream's recordings from the latest back. */
  take(headings) {
    const latest = new Map(headings.map(({ name, id }) => [name, id]));
    const stateOf = ({ name, id, live }) => (live ? "live" : latest.get(name) === id ? "ended" : "earlier");
    this.rows = headings.map((each) => ({ ...each, state: stateOf(each), folded: each.name.toLowerCase() })).reverse();
    this.rows.sort((one, other) => other.live - one.live || byName(one.name, other.name));
  }

  /** Those with every word of the filter. One with that very name goes first, so that Enter opens it. */
  get matches() {
    const wanted = this.filter.value.trim().toLowerCase();
    const words = wanted.split(/\s+/);
    const found = this.rows.filter(({ folded }) => words.every((word) => folded.includes(word)));
    return found.sort((one, other) => (other.folded === wanted) - (one.folded === wanted));
  }

  /** `shown` has the ids of the recordings on the page. */
  update(shown) {
    const { filter, matches } = this;
    const rows = matches.slice(0, MOST_LISTED);
    const links = keepInStep(this.links, rows, ({ id, state }) => `${id} ${state}`, ({ id, name, state }) => {
      const link = element("a", state, element("bdi", "", visible(name)), " ", element("small", "", state));
      link.href = `#${new URLSearchParams({ stream: name, ...(state === "earlier" ? { id } : {}) })}`;
      return link;
    });
    links.forEach((link, place) => (link.ariaCurrent = shown.has(rows[place].id) ? "true" : null));
    filter.hidden = this.rows.length < FILTERED_FROM && !filter.value;
    filter.placeholder = `Find one of ${this.rows.length.toLocaleString()} streams`;
    const more = matches.length - rows.length;
    setText(this.rest, more ? `${more.toLocaleString()} more` : filter.value && !rows.length ? "No stream has that name." : "");
  }
}
