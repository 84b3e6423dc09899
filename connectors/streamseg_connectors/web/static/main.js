// Chooses the recordings to show, and keeps asking the server for news. A report brings its recordings with it.

const POLL_MS = 300;
const HIDDEN_POLL_MS = 1000;
const RETRY_MS = 1000;
const PATIENCE_MS = 15000;
const LISTING_MS = 1000;
const SHOWN_AT_FIRST = 2;
const MOST_LISTED = 40;

const byId = (id) => document.getElementById(id);
const brought = JSON.parse(byId("recordings").textContent);
const shown = new Map();
let [headings, listedAt, firstNames] = [brought ?? [], -Infinity, []];

class Unanswered extends Error {}

/** Null if the server no longer has it. */
async function ask(path, fields = {}) {
  let answer;
  try {
    answer = await fetch(`${path}?${new URLSearchParams(fields)}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (answer.ok) return await answer.json();
  } catch {
    throw new Unanswered("Not connected. Trying again…");
  }
  if (answer.status !== 404) throw new Unanswered(await answer.text());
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
  const names = [...firstNames.filter(latestOf), ...liveFirst().map(({ name }) => name)];
  firstNames = [...new Set(names)].slice(0, SHOWN_AT_FIRST);
  return firstNames.map(latestOf);
}

function liveFirst() {
  return [...headings].sort((one, other) => other.live - one.live);
}

function listStreams() {
  const wanted = byId("filter").value.toLowerCase();
  const latest = new Map(headings.map(({ name, id }) => [name, id]));
  const matches = liveFirst().filter(({ name }) => name.toLowerCase().includes(wanted));
  const rows = matches.slice(0, MOST_LISTED).map((each) => ({ ...each, isLatest: latest.get(each.name) === each.id }));
  const links = keepInStep(byId("streams"), rows, ({ id, live, isLatest }) => `${id} ${live} ${isLatest}`, (row) => {
    const state = row.live ? "live" : row.isLatest ? "ended" : "earlier";
    const link = element("a", state, element("bdi", "", visible(row.name)), " ", element("small", "", state));
    link.href = `#${new URLSearchParams({ stream: row.name, ...(row.isLatest ? {} : { id: row.id }) })}`;
    return link;
  });
  links.forEach((link, place) => (link.ariaCurrent = shown.has(rows[place].id) ? "true" : null));
  byId("filter").hidden = headings.length <= 8 && !wanted;
  byId("filter").placeholder = `Find one of ${headings.length} streams`;
  byId("streams").hidden = Boolean(brought) && headings.length < 2;
}

async function refresh() {
  if (!brought && performance.now() - listedAt > LISTING_MS) [headings, listedAt] = [await ask("streams"), performance.now()];
  const wanted = chosen();
  for (const [id, { panel }] of shown) {
    if (wanted.some((each) => each.id === id)) continue;
    panel?.root.remove();
    shown.delete(id);
  }
  for (const heading of wanted) {
    if (!shown.has(heading.id)) shown.set(heading.id, { recording: new Recording(heading.id) });
    await catchUp(shown.get(heading.id), heading);
  }
  byId("waiting").hidden = wanted.length > 0;
  setText(byId("waiting"), headings.length ? "That stream is not here. Choose one above." : "Waiting for a stream to begin.");
  listStreams();
}

async function catchUp(entry, heading) {
  const { recording } = entry;
  let hasChanged = !entry.panel;
  for (let asks = recording.live || recording.isBehind || entry.revision !== heading.revision; asks; asks = recording.isBehind) {
    const news = brought ? heading : await ask("recording", { id: recording.id, ...recording.cursors });
    if (!news) return;
    hasChanged = recording.take(news) || hasChanged;
  }
  entry.revision = heading.revision;
  if (!entry.panel) byId("panels").append((entry.panel = new Panel(recording)).root);
  if (hasChanged) entry.panel.update();
}

async function keepUp() {
  for (;;) {
    // A hidden tab keeps up too, since the server may be gone by the time it is looked at.
    let pause = document.hidden ? HIDDEN_POLL_MS : POLL_MS;
    try {
      await refresh();
      setText(byId("connection"), "");
    } catch (error) {
      if (!(error instanceof Unanswered)) reportError(error);
      setText(byId("connection"), `⚠ ${error.message}`);
      [pause, listedAt] = [RETRY_MS, -Infinity];
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

byId("filter").oninput = listStreams;
if (brought) (window.onhashchange = refresh)();
else keepUp();
