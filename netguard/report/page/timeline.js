// The chart of decisions over time. A click, a drag or the keyboard on it selects a period.

const STEPS = [1, 2, 3, 6, 12, 24, 48, 168]; // hours a bar
const NARROWEST_BAR = 11; // pixels
const SHORTEST_CHART = 12 * HOUR; // unless a shorter time is selected

function periodText({ since, until }) {
  if (!until) return `since ${moment(since)}`;
  if (!since) return `before ${moment(until)}`;
  const isWholeDays = clock(since) === "00:00" && clock(until) === "00:00";
  if (day(since) === day(until - 1)) return isWholeDays ? day(since) : `${moment(since)} to ${clock(until)}`;
  return isWholeDays ? `${day(since)} to ${day(until - 1)}` : `${moment(since)} to ${moment(until)}`;
}

// Bars begin on the reader's clock, so that a day's bar runs from midnight even where the clocks change.
function barEdges(start, end, most) {
  const needed = (end - start) / HOUR / most;
  const step = STEPS.find((hours) => hours >= needed) ?? 24 * Math.ceil(needed / 24);
  const origin = dateOf(start);
  const edges = [start];
  for (let hours = step; edges.at(-1) < end; hours += step) {
    const edge = hourStart(timeOf(new Date(origin.getFullYear(), origin.getMonth(), origin.getDate(), hours)));
    if (edge > edges.at(-1)) edges.push(Math.min(edge, end));
  }
  return edges;
}

function barsOf(figures, most) {
  const { deed, first, times } = report.facts;
  const end = Math.min(selected.until ?? Infinity, hourStart(report.end) + HOUR);
  const start = Math.max(selected.since ?? 0, Math.min(hourStart(report.start), end - SHORTEST_CHART));
  const edges = barEdges(start, end, most);
  const bars = edges.slice(1).map((until, place) => ({ since: edges[place], until, counts: [0, 0, 0, 0], total: 0 }));
  for (let index = 0, place = 0; index < figures.facts.length; index++) {
    const fact = figures.facts[index];
    const outcome = report.outcomeOf[deed[fact]];
    if (outcome < 0) continue;
    while (first[fact] >= bars[place].until) place++;
    bars[place].counts[outcome] += times[fact];
    bars[place].total += times[fact];
  }
  return bars;
}

function barText(bar) {
  const counts = OUTCOMES.map((outcome, place) => [bar.counts[place], report.outcomes[outcome]]);
  const said = counts.filter(([count]) => count).map(([count, word]) => `${number(count)} ${word}`);
  return `${periodText(bar)}: ${said.join(", ") || "nothing"}`;
}

function barElement(bar, place, ceiling) {
  const parts = OUTCOMES.map((outcome, index) => {
    const height = `${(100 * bar.counts[index]) / ceiling}%`;
    return bar.counts[index] && element(`i.${outcome}`, { style: { height } });
  });
  const attributes = { type: "button", tabindex: place ? -1 : 0, "aria-label": barText(bar), "data-key": "bar" };
  return element("button.bar", attributes, parts);
}

function axisOf(bars, width) {
  const isShort = bars.at(-1).until - bars[0].since <= 2 * DAY;
  const midnights = bars.filter((bar) => clock(bar.since) === "00:00");
  const candidates = isShort || midnights.length < 2 ? bars : midnights;
  const every = Math.ceil(candidates.length / Math.max(1, Math.floor(width / 100)));
  const labels = candidates
    .filter((_, place) => place % every === 0)
    .map((bar) => {
      const left = bars.indexOf(bar) / bars.length;
      const text = isShort && clock(bar.since) !== "00:00" ? clock(bar.since) : day(bar.since);
      return (1 - left) * width > 64 && element("span", { style: { left: `${100 * left}%` } }, text);
    });
  return element("div.axis", { "aria-hidden": true }, labels);
}

function drawTimeline(figures) {
  const target = byId("chart");
  const hint = "Click a bar, or drag across several, to select that time.";
  byId("readout").textContent = figures.whole.decisions ? hint : "";
  if (!figures.whole.decisions) return fill(target, note("No decisions."));
  const width = target.clientWidth;
  const bars = barsOf(figures, Math.max(12, Math.floor(width / NARROWEST_BAR)));
  const ceiling = Math.max(...bars.map((bar) => bar.total));
  const plot = element("div.bars", { role: "group", "aria-label": "Decisions over time. Use the arrow keys." });
  plot.append(...bars.map((bar, place) => barElement(bar, place, ceiling)));
  makeSelectable(plot, bars);
  plot.onpointerleave = () => (byId("readout").textContent = hint);
  fill(target, element("div.ceiling", {}, number(ceiling)), plot, axisOf(bars, width));
}

// A range runs from the anchor, where a drag or a move with Shift began, to the current bar.
function makeSelectable(plot, bars) {
  const buttons = [...plot.children];
  const within = (place) => Math.min(Math.max(place, 0), bars.length - 1);
  let anchor = null;
  let current = 0;
  const range = () => [Math.min(anchor ?? current, current), Math.max(anchor ?? current, current)];
  const period = () => ({ since: bars[range()[0]].since, until: bars[range()[1]].until });

  function moveTo(place) {
    current = within(place);
    const [low, high] = range();
    buttons.forEach((each, index) => each.classList.toggle("marked", anchor !== null && low <= index && index <= high));
    byId("readout").textContent = low === high ? barText(bars[current]) : periodText(period());
  }
  function placeUnder(event) {
    const box = plot.getBoundingClientRect();
    return within(Math.floor(((event.clientX - box.left) / box.width) * bars.length));
  }
  function release() {
    anchor = null;
    moveTo(current);
  }

  plot.onpointerdown = (event) => {
    if (event.button) return;
    plot.setPointerCapture(event.pointerId);
    anchor = placeUnder(event);
    moveTo(anchor);
  };
  plot.onpointermove = (event) => moveTo(placeUnder(event));
  plot.onpointercancel = release;
  plot.onpointerup = () => {
    if (anchor !== null) select(period());
    release();
  };
  plot.addEventListener("focusin", (event) => moveTo(buttons.indexOf(event.target)));
  plot.onclick = (event) => {
    if (event.detail) return; // a pointer's click was dealt with on release; this is a key's or a screen reader's
    moveTo(buttons.indexOf(event.target));
    select(period());
  };
  plot.onkeydown = (event) => {
    const from = buttons.indexOf(event.target);
    const place = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: bars.length - 1 }[event.key];
    if (place === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    anchor = event.shiftKey ? (anchor ?? from) : null;
    event.target.tabIndex = -1;
    buttons[within(place)].tabIndex = 0;
    buttons[within(place)].focus();
  };
}
