// Chooses the recordings to show, and keeps asking the server for news. A report brings its recordings with it.

const POLL_MS = 300;
const HIDDEN_POLL_MS = 1000;
const RETRY_MS = 1000;
const PATIENCE_MS = 15000;
const LISTING_MS = 1000;
const SHOWN_AT_FIRST = 2;
const UNANSWERED = "Not connected. Trying again…";

const byId = (id) => document.getElementById(id);
const brought = JSON.parse(byId("recordings").textContent);
const shown = new Map();
// By stream, where the reader was in the panel that last showed it.
const bookmarks = new Map();
const streams = new StreamList(() => streams.update(shown));
let [headings, listedAt, firstNames] = [brought ?? [], -Infinity, []];
let [isCompiling, isReturning, lostAt] = [false, false, 0];

class Unanswered extends Error {}

/** Null if the server no longer has it. */
async function ask(path, fields = {}) {
  let answer;
  try {
    answer = await fetch(`${path}?${new URLSearchParams(fields)}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (answer.ok) return await answer.json();
  } catch {
    throw new Unanswered(UNANSWERED);
  }
  // A proxy answers for a server that is down, with a page of its own.
  if (answer.status !== 404) throw new Unanswered(answer.status >= 500 ? UNANSWERED : await answer.text());
  return null;
}

/** A name stands for its stream's latest recording, and an id for an earlier one. */
function chosen() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const latestOf = (name) => headings.findLast((each) => each.name.toWellFormed() === name.toWellFormed());
  if (fields.has("stream")) {
    return [headings.find(({ id }) => id === fields.get("id")) ?? latestOf(fields.get("stream"))].filter(Boolean);
  }
  if (brought) return headings;
  const liveFirst = [...headings].sort((one, other) => other.live - one.live);
  const names = [...firstNames.filter(latestOf), ...liveFirst.map(({ name }) => name)];
  firstNames = [...new Set(names)].slice(0, SHOWN_AT_FIRST);
  return firstNames.map(latestOf);
}

async function list() {
  const [status, listed] = await Promise.all([ask("status"), ask("streams")]);
  [headings, listedAt, isCompiling] = [listed ?? [], performance.now(), Boolean(status?.compiling)];
  streams.take(headings);
  // A service that has restarted lists nothing until it has its streams back.
  isReturning &&= !headings.length && (isCompiling || listedAt - lostAt < PATIENCE_MS);
}

async function refresh() {
  // An empty list costs nothing to ask for, and the first stream then shows at once.
  if (!brought && (!headings.length || performance.now() - listedAt > LISTING_MS)) await list();
  if (!isReturning) await show(chosen());
  const names = [...shown.values()].flatMap(({ panel }) => (panel ? [visible(panel.recording.name)] : []));
  const title = names.length ? `${[...new Set(names)].join(", ")} · streamseg` : "streamseg";
  if (document.title !== title) document.title = title;
  byId("compiling").hidden = !isCompiling;
  byId("waiting").hidden = names.length > 0 || isCompiling;
  setText(byId("waiting"), headings.length ? "That stream is not here. Choose one above." : "Waiting for a stream to begin.");
  setText(byId("connection"), isReturning && names.length ? "Connected again. Waiting for a stream." : "");
  byId("streams").hidden = Boolean(brought) && headings.length < 2;
  streams.update(shown);
}

/** All is fetched before any panel goes, so that the page keeps its height and its place. */
async function show(wanted) {
  for (const heading of wanted) {
    if (!shown.has(heading.id)) shown.set(heading.id, { recording: new Recording(heading.id) });
    await catchUp(shown.get(heading.id), heading);
  }
  const { scrollY } = window;
  for (const [id, { recording, panel }] of shown) {
    if (wanted.some((each) => each.id === id)) continue;
    if (panel) bookmarks.set(recording.name, { identity: recording.identity, id, live: recording.live, place: panel.bookmark });
    panel?.root.remove();
    shown.delete(id);
  }
  const entries = wanted.map(({ id }) => shown.get(id)).filter((entry) => entry?.recording.name !== undefined);
  const fresh = entries.filter(({ panel }) => !panel);
  for (const entry of fresh) entry.panel = new Panel(entry.recording);
  keepInStep(byId("panels"), entries, ({ recording }) => recording.id, ({ panel }) => panel.root);
  for (const { recording, panel } of fresh) {
    const left = bookmarks.get(recording.name);
    if (left?.id === recording.id || (left?.live && left.identity === recording.identity)) panel.open(left.place);
    else panel.update();
  }
  if (fresh.length) window.scrollTo({ top: scrollY });
}

async function catchUp(entry, heading) {
  const { recording } = entry;
  let hasChanged = false;
  for (let asks = recording.live || recording.isBehind || entry.revision !== heading.revision; asks; asks = recording.isBehind) {
    const news = brought ? heading : await ask("recording", { id: recording.id, ...recording.cursors });
    if (!news) return;
    hasChanged = recording.take(news) || hasChanged;
  }
  entry.revision = heading.revision;
  if (hasChanged) entry.panel?.update();
}

async function keepUp() {
  for (;;) {
    // A hidden tab keeps up too, since the server may be gone by the time it is looked at.
    let pause = document.hidden ? HIDDEN_POLL_MS : POLL_MS;
    try {
      await refresh();
    } catch (error) {
      if (!(error instanceof Unanswered)) reportError(error);
      setText(byId("connection"), `⚠ ${error.message}`);
      [pause, listedAt, isReturning, lostAt] = [RETRY_MS, -Infinity, true, performance.now()];
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

streams.take(headings);
if (brought) (window.onhashchange = refresh)();
else keepUp();
