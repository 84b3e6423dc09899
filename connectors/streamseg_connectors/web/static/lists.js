// The chapters, the agenda and the motor topics, in words.

const MOST_MOVEMENTS = 12;
const STATUS = {
  now: "▶ now",
  to_come: "to come",
  left: "not taken up",
  in_order: "✓ done",
  out_of_order: "↷ out of order",
  skipped: "✕ skipped",
};

function badge({ colour, mark }) {
  return coloured(element("span", "badge", mark), colour);
}

function keyOf({ level, start }) {
  return `${level} ${start}`;
}

/** Fills `node`, unless it already says the same. */
function describeChapter(node, recording, chapter) {
  // A settled part takes its colour from a chapter that may still be open.
  const look = `${chapter.mark} ${chapter.colour}`;
  if (node.chapter === chapter && node.look === look) return;
  Object.assign(node, { chapter, look });
  const notes = [`${recording.place(chapter.start, chapter.start_time)} · ${recording.amount(chapter.until - chapter.at)}`];
  if (chapter.item === 0) notes.push("off the agenda");
  if (chapter.repeats !== null) {
    const earlier = recording.levels[chapter.level - 1].find(({ start }) => start === chapter.repeats);
    notes.push(`back to ${recording.place(chapter.repeats, earlier?.start_time ?? null)}`);
  }
  const title = element("span", "title", element("bdi", "", recording.title(chapter)));
  if (chapter.alert) title.append(" ", element("span", "doubt", `alert ${percent(chapter.alert.probability)}`));
  const words = element("bdi", "keywords", recording.words(chapter));
  const about = element("span", "about", title, element("span", "notes", notes.join(" · ")), words);
  if (chapter.summary) about.append(element("bdi", "summary", visible(chapter.summary)));
  if (chapter.key_sentence) about.append(element("q", "key-sentence", element("bdi", "", visible(chapter.key_sentence))));
  node.classList.toggle("unsure", Boolean(chapter.alert));
  node.replaceChildren(badge(chapter), about);
}

/** Returns the chosen one's row. */
function showChapters(list, recording, chosen, onPick) {
  const rows = keepInStep(list, recording.outline, keyOf, ({ level }) => {
    const button = element("button", "chapter");
    button.onclick = () => onPick(button.chapter);
    return element("li", `level-${level}`, button);
  });
  recording.outline.forEach((chapter, position) => {
    const [button, current] = [rows[position].firstChild, chapter === chosen ? "true" : null];
    describeChapter(button, recording, chapter);
    if (button.ariaCurrent !== current) button.ariaCurrent = current;
  });
  return rows[recording.outline.indexOf(chosen)];
}

function lengthOf(chapters) {
  return chapters.reduce((sum, { at, until }) => sum + until - at, 0);
}

function showAgenda(section, recording) {
  const report = recording.end?.agenda;
  const items = report?.slice(0, -1).map((each) => [each.title, each.planned_seconds / 60]) ?? recording.agenda;
  // Until the first `current`, the open chapter's item is only a guess.
  const chapters = recording.current ? recording.chapters : recording.logs.chapters;
  section.hidden = !items.length;
  const rows = items.map(([title, minutes], place) => {
    // An agenda may be replaced, and then the numbers in older chapters are another's.
    const isOwn = (item, name) => Boolean(item) && name === title && (item === place + 1 || items[item - 1]?.[0] !== title);
    const own = chapters.filter(({ item, item_title, label }) => isOwn(item, item_title ?? label));
    const earlier = recording.earlier.filter((each) => isOwn(each.item, each.title));
    const counted = report?.[place].seconds ?? lengthOf(own);
    const spent = earlier.reduce((sum, { seconds }) => sum + seconds, counted);
    const isNow = isOwn(recording.current?.item, recording.current?.title);
    const reported = earlier[0]?.status ?? report?.[place].status ?? (spent ? "in_order" : "to_come");
    // After a silence the meeting may go on.
    const status = isNow ? "now" : reported === "skipped" && recording.end.reason === "idle" ? "left" : reported;
    return { colour: place, title, planned: 60 * minutes, spent, status: STATUS[status], isNow };
  });
  const before = recording.earlier.find(({ item }) => item === 0)?.seconds ?? 0;
  const spent = before + (report?.at(-1).seconds ?? lengthOf(chapters.filter(({ item }) => item === 0)));
  const isNow = recording.current?.item === 0;
  if (spent || isNow) rows.push({ colour: null, title: "Off the agenda", planned: 0, spent, status: isNow ? STATUS.now : "", isNow });
  keepInStep(section.querySelector("ol"), rows, JSON.stringify, (row) => agendaRow(recording, row));
}

function agendaRow(recording, { colour, title, planned, spent, status, isNow }) {
  const isTimed = recording.origin !== null;
  const used = spent ? (isTimed ? clock(spent) : recording.amount(spent)) : "";
  const time = planned && used && isTimed ? `${used} of ${clock(planned)}` : [used, planned && `${clock(planned)} planned`].filter(Boolean).join(" · ");
  const over = isTimed && planned && spent > planned + 1 ? `, +${clock(spent - planned)}` : "";
  const row = element(
    "li",
    isNow ? "item current" : "item",
    coloured(element("i", "swatch"), colour),
    element("bdi", "title", visible(title)),
    element("span", "notes", time + over),
    element("span", "status", status),
  );
  if (planned && isTimed) row.append(Object.assign(element("progress"), { max: planned, value: spent, ariaLabel: "Time used" }));
  return row;
}

/** A column for each of the longest movements, and one for now. */
function showMotorTopics(table, recording) {
  const movements = new Map();
  recording.logs.chapters.forEach((chapter) => {
    const [key, seconds] = [chapter.colour ?? Number.MAX_VALUE, chapter.until - chapter.at + 1e-9];
    const each = movements.get(key) ?? { key, chapter, seconds: 0, sums: chapter.topics.map(() => 0) };
    chapter.topics.forEach((share, topic) => (each.sums[topic] += share * seconds));
    each.seconds += seconds;
    movements.set(key, each);
  });
  const longest = [...movements.values()].sort((one, other) => other.seconds - one.seconds).slice(0, MOST_MOVEMENTS);
  const columns = longest
    .sort((one, other) => one.key - other.key)
    .map((each) => [badge(each.chapter), each.sums.map((sum) => sum / each.seconds)]);
  if (recording.open.length) columns.push(["now", recording.open.at(-1).topics]);

  const header = (scope, content) => Object.assign(element("th", "", content), { scope });
  const cell = (share) => {
    const made = element("td", "", share >= 0.05 ? percent(share) : "·");
    made.style.setProperty("--share", percent(0.6 * share));
    return made;
  };
  const rows = (columns[0]?.[1] ?? []).map((_, topic) =>
    element("tr", "", header("row", String(topic)), ...columns.map(([, shares]) => cell(shares[topic]))),
  );
  table.replaceChildren(element("tr", "", header("col", "topic"), ...columns.map(([name]) => header("col", name))), ...rows);
  table.closest("section").hidden = !rows.length;
}
