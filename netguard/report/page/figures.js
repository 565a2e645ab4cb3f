// Adds up the facts of a selection. One pass sums them by deed and by actor, and every table is made from those sums.

class Sum {
  counts = [0, 0, 0, 0]; // in the order of OUTCOMES
  decisions = 0;
  sent = 0;
  last = 0;

  // `example` is its first deed or actor. `following` leads from each of them to the next, and is 0 for the last.
  constructor(name, example, following) {
    this.name = name;
    this.example = example;
    this.following = following;
  }

  count(outcome) {
    return this.counts[OUTCOMES.indexOf(outcome)];
  }

  positions() {
    const found = [this.example.position];
    while (this.following[found.at(-1)]) found.push(this.following[found.at(-1)]);
    return found;
  }

  // The distinct values that its deeds or actors have in a field.
  distinct(table, field) {
    const { values, codes } = table.column(field);
    return namesAt(new Set(this.positions().map((position) => codes[position])), values);
  }
}

const namesAt = (codes, values) =>
  Array.from(codes, (code) => values[code])
    .filter(Boolean)
    .sort();

// A row's cells lie side by side, as facts come in no order of rows: a count for each outcome, then these two.
const SENT = OUTCOMES.length;
const LAST = SENT + 1;
const CELLS = LAST + 1;

// The sums for each row of the table of deeds or of actors.
class Sums {
  constructor(table, length = table.length) {
    this.table = table;
    this.cells = new Float64Array(length * CELLS);
  }

  add(row, cell, amount, last) {
    this.cells[row * CELLS + cell] += amount;
    if (last > this.cells[row * CELLS + LAST]) this.cells[row * CELLS + LAST] = last;
  }

  // One Sum for each value of a field. Rows without a value are left out.
  by(field) {
    const { values, codes } = this.table.column(field);
    const { cells } = this;
    const groups = new Sums(this.table, values.length);
    const firstRows = new Int32Array(values.length);
    const following = new Int32Array(codes.length);
    for (let row = codes.length - 1; row >= 0; row--) {
      const last = cells[row * CELLS + LAST];
      if (!last) continue;
      for (let cell = 0; cell < LAST; cell++) groups.add(codes[row], cell, cells[row * CELLS + cell], last);
      following[row] = firstRows[codes[row]];
      firstRows[codes[row]] = row;
    }
    const sums = [];
    values.forEach((name, code) => {
      if (name === null || !groups.cells[code * CELLS + LAST]) return;
      sums.push(groups.addRow(code, new Sum(name, this.table.at(firstRows[code]), following)));
    });
    return sums.filter((sum) => sum.decisions || sum.sent);
  }

  total() {
    const sum = new Sum();
    for (let row = 0; row < this.table.length; row++) this.addRow(row, sum);
    return sum;
  }

  addRow(row, sum) {
    for (let outcome = 0; outcome < OUTCOMES.length; outcome++) {
      const times = this.cells[row * CELLS + outcome];
      sum.counts[outcome] += times;
      sum.decisions += times;
    }
    sum.sent += this.cells[row * CELLS + SENT];
    sum.last = Math.max(sum.last, this.cells[row * CELLS + LAST]);
    return sum;
  }
}

// Each distinct value is tested once, however many rows have it.
function wantedRows(selection, tableName) {
  const table = report[tableName];
  let wanted = new Uint8Array(table.length).fill(1);
  for (const name of Object.keys(FILTERS).filter((each) => selection[each] && FILTERS[each].table === tableName)) {
    const kept = new Uint8Array(table.length);
    for (const [field, test] of fieldTests(name, selection[name])) {
      const { values, codes } = table.column(field);
      const passes = Uint8Array.from(values, test);
      for (let row = 0; row < codes.length; row++) kept[row] |= wanted[row] & passes[codes[row]];
    }
    wanted = kept;
  }
  return wanted;
}

// The positions of the facts that are selected, in order of time.
function selectedFacts(selection) {
  const { deed, actor } = report.facts;
  const deeds = wantedRows(selection, "deeds");
  const actors = wantedRows(selection, "actors");
  const start = factAt(selection.since ?? 0);
  const end = Math.max(start, factAt(selection.until ?? Infinity));
  const found = new Uint32Array(end - start);
  let length = 0;
  for (let fact = start; fact < end; fact++) {
    if (deeds[deed[fact]] && actors[actor[fact]]) found[length++] = fact;
  }
  return found.subarray(0, length);
}

const keptSums = new Map();

// Wiping the last selection's sums is much quicker than getting fresh memory for them.
function emptySums(table) {
  if (!keptSums.has(table)) keptSums.set(table, new Sums(table));
  keptSums.get(table).cells.fill(0);
  return keptSums.get(table);
}

// Only the latest figures are valid.
function figuresOf(selection) {
  const { deed, actor, first, span, times, sent } = report.facts;
  const facts = selectedFacts(selection);
  const deeds = emptySums(report.deeds);
  const actors = emptySums(report.actors);
  for (let index = 0; index < facts.length; index++) {
    const fact = facts[index];
    const outcome = report.outcomeOf[deed[fact]];
    const cell = outcome < 0 ? SENT : outcome;
    const amount = outcome < 0 ? sent[fact] : times[fact];
    deeds.add(deed[fact], cell, amount, first[fact] + span[fact]);
    actors.add(actor[fact], cell, amount, first[fact] + span[fact]);
  }
  return { facts, deeds, actors, whole: deeds.total(), hosts: deeds.by("host") };
}

// For each of these sums of deeds, the projects and the machines in which they were done.
function placesOf(sums, { facts }) {
  if (!sums.length) return [];
  const { deed, actor } = report.facts;
  const [project, device] = [report.actors.column("project"), report.actors.column("device")];
  const sumOf = new Int32Array(report.deeds.length).fill(-1);
  sums.forEach((sum, place) => sum.positions().forEach((position) => (sumOf[position] = place)));
  const found = sums.map(() => ({ projects: new Set(), devices: new Set() }));
  for (let index = 0; index < facts.length; index++) {
    const place = sumOf[deed[facts[index]]];
    if (place < 0) continue;
    found[place].projects.add(project.codes[actor[facts[index]]]);
    found[place].devices.add(device.codes[actor[facts[index]]]);
  }
  return found.map((each) => ({
    projects: namesAt(each.projects, project.values),
    devices: namesAt(each.devices, device.values),
  }));
}

const distinct = (rows, field) => [...new Set(rows.map((row) => row[field]))].filter(Boolean).sort();
const busiestFirst = (a, b) => b.decisions - a.decisions || byText(a.name, b.name);
const latestFirst = (a, b) => b.last - a.last || byText(a.name, b.name);

// A host is new if no record of the whole log has it before this time, whatever else is selected.
function newSince() {
  return Math.max(selected.since ?? 0, report.since ?? 0) || report.logEnd - 7 * DAY;
}

function newHosts(figures) {
  const since = newSince();
  return figures.hosts.filter((sum) => sum.decisions && (sum.example.hostFirstSeen ?? -Infinity) >= since);
}
