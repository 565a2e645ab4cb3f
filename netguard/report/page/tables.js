// The tables: hosts, bytes sent, who did it, machines, changes, and the single decisions.

// A column has a title, the cell for a row, and the value to sort by. Numbers sort from the highest down.
const nameColumn = (title, cell) => ({ title, cell, value: (row) => row.name });
const timeColumn = (title, value) => ({
  title,
  value,
  cell: (row) => value(row) && timeElement(value(row)),
  kind: "time",
});

function countColumn(outcome) {
  const value = (sum) => sum.count(outcome);
  const cell = (sum) => element(value(sum) ? `span.${outcome}` : "span.zero", {}, number(value(sum)));
  return { title: capitalised(report.outcomes[outcome]), value, cell, kind: "count" };
}

const countColumns = () => OUTCOMES.map(countColumn);
const lastColumn = timeColumn("Last", (sum) => sum.last);

const orders = new Map(); // by table: the column that a person chose, and its direction

function inChosenOrder(name, columns, rows) {
  const order = orders.get(name);
  const column = columns.find((each) => each.title === order?.title);
  if (!column) return rows;
  return [...rows].sort((a, b) => order.sign * byText(column.value(a), column.value(b)));
}

function heading(name, column, redraw) {
  const sign = orders.get(name)?.title === column.title ? orders.get(name).sign : 0;
  function sort() {
    orders.set(name, { title: column.title, sign: -sign || (column.kind ? -1 : 1) });
    redraw();
  }
  const attributes = { scope: "col", class: column.kind, "aria-sort": { 1: "ascending", "-1": "descending" }[sign] };
  return element("th", attributes, column.value ? button(column.title, sort) : column.title);
}

function tableOf(name, columns, rows, redraw) {
  const cell = (row, column, place) =>
    element(
      place ? "td" : "th",
      { scope: place ? null : "row", class: column.kind, "data-title": column.title },
      column.cell(row),
    );
  const head = element(
    "thead",
    {},
    element(
      "tr",
      {},
      columns.map((column) => heading(name, column, redraw)),
    ),
  );
  const lines = rows.map((row) =>
    element(
      "tr",
      {},
      columns.map((column, place) => cell(row, column, place)),
    ),
  );
  return element("table", {}, head, element("tbody", {}, lines));
}

function sortableTable(name, columns, rows, redraw, usual = 10) {
  if (!rows.length) return note("None in this selection.");
  const { shown, more } = shortened(name, inChosenOrder(name, columns, rows), usual, redraw);
  return [tableOf(name, columns, shown, redraw), more];
}

const chosenTabs = new Map();

// `views` maps the title of each tab to the function that makes its content.
function drawTabs(id, views) {
  const titles = Object.keys(views);
  const chosen = titles.includes(chosenTabs.get(id)) ? chosenTabs.get(id) : titles[0];
  const redraw = () => drawTabs(id, views);
  const tabs = titles.map((title) => {
    function choose() {
      chosenTabs.set(id, title);
      redraw();
    }
    return button(title, choose, { "aria-pressed": title === chosen, "data-key": `tab ${title}` });
  });
  fill(byId(id), element("div.tabs", {}, tabs), views[chosen](`${id} ${chosen}`, redraw));
}

function drawHosts(figures) {
  const hosts = figures.hosts.filter((sum) => sum.decisions).sort(busiestFirst);
  const fresh = newHosts(figures).sort((a, b) => b.example.hostFirstSeen - a.example.hostFirstSeen);
  const badged = new Set(newSince() > report.logStart ? fresh : []); // in a younger log every host is new
  const host = nameColumn("Host", (sum) => [
    filterLink("host", sum.name),
    badged.has(sum) && badge("new", "new"),
    !isNamed(sum.example) && element("small", {}, sum.distinct(report.deeds, "why").join("; ")),
  ]);
  const columns = [host, ...countColumns(), lastColumn];
  const firstSeen = timeColumn("First seen", (sum) => sum.example.hostFirstSeen);
  drawTabs("hosts", {
    Busiest: (name, redraw) => sortableTable(name, columns, hosts, redraw),
    Rarest: (name, redraw) => sortableTable(name, columns, [...hosts].reverse(), redraw),
    New: (name, redraw) => [
      sortableTable(name, [host, ...countColumns(), firstSeen], fresh, redraw),
      note(`These are in no record of the log before ${moment(Math.max(newSince(), report.logStart))}.`),
    ],
  });
}

function drawSent(figures) {
  const hosts = figures.hosts.filter((sum) => sum.sent).sort((a, b) => b.sent - a.sent || byText(a.name, b.name));
  const { shown, more } = shortened("sent", hosts, 9, () => drawSent(figures));
  const items = shown.map((sum) => {
    const bar = element("i", { style: { width: `${(100 * sum.sent) / hosts[0].sent}%` } });
    const amount = element("data", { value: sum.sent, title: counted(sum.sent, "byte") }, size(sum.sent));
    const remark = sum.count("logged") && badge("logged", report.outcomes.logged);
    return element("li", {}, element("span", {}, filterLink("host", sum.name), remark), amount, bar);
  });
  const none =
    !hosts.length && note("None measured. netguard counts bytes on connections through its proxy or netguard run.");
  fill(byId("sent"), element("ul.amounts", {}, items), more, none);
}

function drawBreakdown(figures) {
  const view =
    (field, extra = [], order = busiestFirst) =>
    (name, redraw) => {
      const rows = figures[FILTERS[field].table]
        .by(field)
        .filter((sum) => sum.decisions)
        .sort(order);
      const first = nameColumn(FILTERS[field].label, (sum) => filterLink(field, sum.name, sum.name));
      return sortableTable(name, [first, ...extra, ...countColumns(), lastColumn], rows, redraw, 8);
    };
  const ofSession = (field) => ({
    title: FILTERS[field].label,
    cell: (sum) => someLinks(field, sum.distinct(report.actors, field)),
  });
  drawTabs("breakdown", {
    Sessions: view("session", ["agent", "project", ...(isFleet() ? ["device"] : [])].map(ofSession), latestFirst),
    Projects: view("project"),
    Programs: view("program"),
    Commands: view("command"),
    Reasons: view("why"),
    Rules: view("rule"),
    Tools: view("tool"),
    Agents: view("agent"),
    Users: view("user"),
  });
}

// Each installation has a row, with or without decisions: a silent machine has none.
function drawMachines(figures) {
  byId("machines").closest("section").hidden = !isFleet();
  const sums = new Map(figures.actors.by("installation").map((sum) => [sum.name, sum]));
  const rows = report.machines.filter(matcher(selected, ["device"])).map((machine) => {
    const sum = sums.get(machine.installation) ?? new Sum();
    return Object.assign(sum, { name: machine.device, machine });
  });
  const concern = ({ machine }) => 2 * machine.isSilent + (machine.mode === "audit");
  rows.sort((a, b) => concern(b) - concern(a) || busiestFirst(a, b));
  const text = (title, field) => {
    const value = ({ machine }) => machine[field] ?? "";
    return { title, value, cell: value };
  };
  const columns = [
    nameColumn("Machine", ({ machine }) => [
      filterLink("device", machine.device),
      machine.isSilent && badge("blocked", "silent"),
    ]),
    text("Mode", "mode"),
    text("Policy", "policy"),
    ...countColumns(),
    timeColumn("Last sign of life", ({ machine }) => machine.last),
  ];
  fill(
    byId("machines"),
    sortableTable("machines", columns, rows, () => drawMachines(figures), 8),
  );
}

function drawChanges() {
  byId("changes").closest("section").hidden = !report.changes.length;
  const isTimely = (change) => change.last >= (selected.since ?? 0) && change.first < (selected.until ?? Infinity);
  const rows = report.changes.filter(matcher(selected, ["device", "project", "program", "session"])).filter(isTimely);
  const what = (change) => [
    capitalised(change.kind.replaceAll("-", " ")),
    change.scope && ` (${change.scope})`,
    (change.entries.length || change.agent) && `: ${change.entries.join(", ") || change.agent}`,
    change.times > 1 && `, ${number(change.times)} times`,
  ];
  const columns = [
    { title: "Change", cell: what },
    { title: "Mode", cell: (change) => change.mode },
    rows.some((change) => change.project) && {
      title: "Project",
      cell: (change) => filterLink("project", change.project),
    },
    isFleet() && { title: "Machine", cell: (change) => filterLink("device", change.device) },
    timeColumn("Last", (change) => change.last),
  ];
  fill(byId("changes"), sortableTable("changes", columns.filter(Boolean), rows, drawChanges, 5));
}

function recordColumns() {
  const { first, span, times, sent } = report.facts;
  function when({ fact, deed }) {
    const hour = hourStart(first[fact]);
    const period = { since: hour, until: hourStart(first[fact] + span[fact]) + HOUR };
    const text = `${day(first[fact])} ${exactClock(first[fact])}`;
    const last = (deed.isSummarised ? moment : exactClock)(first[fact] + span[fact]);
    const repeats = `${number(times[fact])} times${span[fact] ? `, until ${last}` : ""}`;
    return [link(period, element("time", {}, text)), times[fact] > 1 && element("small", {}, repeats)];
  }
  const outcome = ({ fact, deed }) =>
    deed.isEnding ? badge("sent", `Sent ${size(sent[fact])}`) : outcomeBadge(deed.outcome);
  const what = ({ deed }) => [
    deed.method && `${deed.method} `,
    filterLink("host", deed.host, deed.target),
    !deed.isEnding && element("small", {}, deed.why ?? deed.rule),
  ];
  const ran = ({ deed }) => filterLink("command", deed.command) || filterLink("tool", deed.tool);
  const session = ({ actor }) => [filterLink("session", actor.session), element("small", {}, actor.agent)];
  const machine = ({ actor }) => [filterLink("device", actor.device), element("small", {}, actor.user)];
  return [
    { title: "Time", cell: when, kind: "start" },
    { title: "Verdict", cell: outcome, kind: "verdict" },
    { title: "Host", cell: what, kind: "what" },
    { title: "Command", cell: ran },
    { title: "Project", cell: ({ actor }) => filterLink("project", actor.project) },
    { title: "Session", cell: session },
    isFleet() && { title: "Machine", cell: machine },
  ].filter(Boolean);
}

function drawRecords(figures) {
  const { deed, actor, sent } = report.facts;
  const view = (arrange) => (name, redraw) => {
    const facts = arrange();
    if (!facts.length) return note("None in this selection.");
    const { shown, more } = shortened(name, facts, 12, redraw);
    const rows = [...shown].map((fact) => ({
      fact,
      deed: report.deeds.at(deed[fact]),
      actor: report.actors.at(actor[fact]),
    }));
    return [tableOf(name, recordColumns(), rows, redraw), more];
  };
  drawTabs("records", {
    Latest: view(() => figures.facts.slice().reverse()),
    Earliest: view(() => figures.facts),
    "Most sent": view(() => figures.facts.filter((fact) => sent[fact]).sort((a, b) => sent[b] - sent[a])),
  });
}
