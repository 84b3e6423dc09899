// Words for numbers, and elements for words. Users' text only ever becomes a text node.

const COLOURS = 10;
const TONES = 3;
// The golden section of the gap between hues, so that each further thirty falls between those before.
const LAP_DEGREES = 22.25;
const UNIX_TIMES_FROM = 9e8;
const DAY = 86400;

/** An element with these classes, and strings or elements inside. */
function element(tag, classes = "", ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  made.append(...children);
  return made;
}

/** The CSS for a colour's number, or for null. After the first ten come further tones, in ten hues each. */
function colourOf(number, variable = (name) => `var(--${name})`) {
  if (number === null || number < COLOURS) return variable(`colour-${number ?? "none"}`);
  const round = Math.floor(number / COLOURS) - 1;
  const [lap, tone] = [Math.floor(round / TONES), round % TONES];
  return `oklch(${variable(`tone-${tone}`)} ${(108 * number + 13 * tone + LAP_DEGREES * lap) % 360})`;
}

function coloured(node, number) {
  node.style.background = colourOf(number);
  return node;
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Control characters, and those that would reverse the text around them, are spelled out. */
function visible(text) {
  const hidden = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
  return text.replace(hidden, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** A time as its record has it, by the terminal's rule: a Unix time is the time of day in UTC. */
function clock(time, digits = 0) {
  const [scale, padded] = [10 ** digits, (number, width = 2) => String(number).padStart(width, "0")];
  const steps = Math.floor(Math.abs(time) * scale + 1e-6);
  const seconds = Math.floor(steps / scale);
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const rest = padded(seconds % 60) + (digits ? `.${padded(steps % scale, digits)}` : "");
  if (time >= UNIX_TIMES_FROM) return `${padded(hours % 24)}:${padded(minutes)}:${rest}Z`;
  return `${time < 0 ? "-" : ""}${hours ? `${hours}:${padded(minutes)}` : minutes}:${rest}`;
}

/** On an axis, where midnight is named by its date. */
function tickLabel(time, digits) {
  const isMidnight = time >= UNIX_TIMES_FROM && time % DAY === 0;
  return (isMidnight && new Date(1000 * time).toJSON()?.slice(0, 10)) || clock(time, digits);
}

/** Unlike `clock`, so that a length is not taken for a time. */
function duration(seconds, digits = 0) {
  if (seconds < 59.5) return `${seconds.toFixed(digits)} s`;
  const [whole, minutes] = [Math.round(seconds), Math.round(seconds / 60)];
  if (whole < 180 && whole % 60) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function percent(share) {
  return `${Math.round(100 * share)}%`;
}

function letters(number) {
  return (number >= 26 ? letters(Math.floor(number / 26) - 1) : "") + String.fromCharCode(65 + (number % 26));
}

/** The first place in a list at which `isPast` holds. */
function firstWhere(count, isPast) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Makes `parent` hold a child for each item, and builds only those whose key is new. */
function keepInStep(parent, items, keyFor, build) {
  const known = new Map([...parent.children].map((child) => [child.key, child]));
  const wanted = items.map((item) => {
    const key = keyFor(item);
    const child = known.get(key) ?? Object.assign(build(item), { key });
    known.delete(key);
    return child;
  });
  for (const stale of known.values()) stale.remove();
  let next = parent.firstElementChild;
  for (const child of wanted) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
  return wanted;
}
