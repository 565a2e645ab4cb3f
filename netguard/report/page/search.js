// The search box. The page follows the marked offer as a person types, and Enter puts it into the address bar.

const MOST_OFFERS = 8;
const SEARCHED = ["host", "program", "project", "device", "session", "agent", "tool", "command", "user"];
const UNITS = { h: HOUR, d: DAY, w: 7 * DAY };

const vocabulary = new Map();
let offers = [];
let marked = 0;

const offer = (name, value) => ({ label: FILTERS[name].label, text: value, changes: { [name]: [value] } });

function timeOffer(since, until) {
  return { label: "Time", text: periodText({ since, until }), changes: { since, until } };
}

// The end of the day, or of the hour, that a text names.
function endOf(text) {
  const start = dateOf(parseTime(text));
  if (text.includes(":")) return hourStart(timeOf(start)) + HOUR;
  start.setDate(start.getDate() + 1);
  return hourStart(timeOf(start));
}

function timeOffers(text) {
  const length = /^(\d{1,4}) ?([hdw])$/i.exec(text);
  if (length && report.end) return [timeOffer(latest(length[1] * UNITS[length[2].toLowerCase()]))];
  const named = { today: day(Date.now() / 1000), yesterday: day(Date.now() / 1000 - DAY) };
  const [from, to = from] = text.split(/\s*\.\.\s*|\s+to\s+/).map((part) => named[part.toLowerCase()] ?? part);
  const since = hourStart(parseTime(from));
  const until = from !== to && to.includes(":") ? hourEnd(parseTime(to)) : endOf(to);
  return since < until ? [timeOffer(since, until)] : [];
}

// The start of the last so many seconds of the records.
const latest = (seconds) => Math.max(hourStart(report.end) + HOUR - seconds, 0);

// The host in a URL, in `host:port` or in `git@host:path`, spelled as records spell it.
function hostIn(text) {
  if (text.includes("*") || !/[.:]/.test(text)) return null;
  const rest = text.replace(/^[a-z][a-z0-9+.-]*:\/\//i, "").replace(/^([^/:@]+@[^/:[]+):(?!\d+(\/|$))/, "$1/");
  if (/^[/.~]/.test(rest)) return null;
  try {
    return new URL(`ws://${rest}`).hostname.replace(/^\[|[\].]$/g, "");
  } catch {
    return null;
  }
}

function namesOf(name) {
  if (!vocabulary.has(name)) {
    const table = report[FILTERS[name].table]; // hosts come with the busiest first
    const remotes = name === "project" ? table.column("remote").values : [];
    const values = [...new Set([...table.column(name).values, ...remotes])].filter(Boolean);
    vocabulary.set(
      name,
      values.map((value) => ({ value, lower: value.toLowerCase() })),
    );
  }
  return vocabulary.get(name);
}

function offersFor(text) {
  const lower = text.toLowerCase();
  const host = hostIn(text);
  const verdicts = OUTCOMES.map(verdictWord).filter((word) => word.startsWith(lower.replace(" ", "-")));
  const [exact, partial] = [timeOffers(text), []];
  for (const word of verdicts) (word.length === lower.length ? exact : partial).push(offer("verdict", word));
  for (const name of SEARCHED) {
    const sought = name === "host" && host ? host : lower;
    const found = namesOf(name).filter((each) => each.lower.includes(sought) || each.lower.includes(lower));
    const isExact = (each) => [sought, lower].includes(each.lower) || shortName(name, each.lower) === lower;
    exact.push(
      ...found
        .filter(isExact)
        .slice(0, MOST_OFFERS)
        .map((each) => offer(name, each.value)),
    );
    const others = found.filter((each) => !isExact(each));
    if (name === "host" && others.length > 1 && !text.includes("://")) partial.push(offer(name, `*${sought}*`));
    partial.push(...others.slice(0, 4).map((each) => offer(name, each.value)));
  }
  // A pattern or a URL means just what it says, even if no record has such a host.
  const asTyped = offer("host", host ?? lower);
  if (!exact.length && (/\*|:\/\//.test(text) || !partial.length)) exact.push(asTyped);
  return [...exact, ...partial].slice(0, MOST_OFFERS);
}

function drawOffers() {
  const options = offers.map((each, place) => {
    const attributes = { id: `offer-${place}`, role: "option", "aria-selected": place === marked };
    const onmousedown = (event) => event.preventDefault(); // the box keeps the keyboard, so the list stays
    const content = [element("span.kind", {}, each.label), each.text];
    return element("li", { ...attributes, onmousedown, onclick: () => accept(each) }, content);
  });
  fill(byId("offers"), options);
  byId("filter").setAttribute("aria-expanded", offers.length > 0);
  byId("filter").setAttribute("aria-activedescendant", offers.length ? `offer-${marked}` : "");
}

function preview() {
  drawOffers();
  show(offers[marked]?.changes);
}

function closeOffers() {
  offers = [];
  drawOffers();
}

function clearSearch() {
  byId("filter").value = "";
  closeOffers();
}

function accept({ changes }) {
  location.hash = addressOf({ ...readAddress().selection, ...changes });
  clearSearch();
  show();
}

function startSearch() {
  const box = byId("filter");
  let timer;
  function findOffers() {
    clearTimeout(timer);
    timer = null;
    offers = box.value.trim() ? offersFor(box.value.trim()) : [];
    marked = 0;
  }
  box.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      findOffers();
      preview();
    }, 120);
  };
  box.onblur = closeOffers;
  box.onkeydown = (event) => {
    if (!["Enter", "Escape", "ArrowDown", "ArrowUp"].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    if (event.key === "Escape") box.value = "";
    if (timer || !offers.length || !box.value) findOffers();
    else if (event.key !== "Enter")
      marked = (marked + offers.length + (event.key === "ArrowUp" ? -1 : 1)) % offers.length;
    if (event.key === "Enter" && offers.length) accept(offers[marked]);
    else preview();
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === box) return;
    event.preventDefault();
    box.focus();
  });
}
