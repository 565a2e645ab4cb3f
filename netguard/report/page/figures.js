// Adds up the facts of a selection. One pass sums them by deed and by actor, and every table is made from those sums.

class Sum {
  counts = [0, 0, 0, 0]; // in the order of OUTCOMES
  decisions = 0;
  sent = 0;
  last = 0;
  members = []; // the positions of its deeds or actors

  constructor(name, example) {
    this.name = name;
    this.example = example;
  }

  count(outcome) {
    return this.counts[OUTCOMES.indexOf(outcome)];
  }
}

// The sums for each row of the table of deeds or of actors.
class Sums {
  constructor(rows) {
    this.rows = rows;
    this.counts = new Float64Array(rows.length * OUTCOMES.length);
    this.sent = new Float64Array(rows.length);
    this.last = new Float64Array(rows.length);
  }

  add(row, outcome, times, sent, last) {
    if (outcome >= 0) this.counts[row * OUTCOMES.length + outcome] += times;
    else this.sent[row] += sent;
    if (last > this.last[row]) this.last[row] = last;
  }

  // One Sum for each value of a field. Rows without a value are left out.
  by(field) {
    const groups = new Map();
    for (let row = 0; row < this.rows.length; row++) {
      const name = this.last[row] ? this.rows[row][field] : null;
      if (name === null) continue;
      if (!groups.has(name)) groups.set(name, new Sum(name, this.rows[row]));
      const sum = groups.get(name);
      sum.members.push(row);
      this.addRow(row, sum);
    }
    return [...groups.values()].filter((sum) => sum.decisions || sum.sent);
  }

  total() {
    const sum = new Sum();
    for (let row = 0; row < this.rows.length; row++) this.addRow(row, sum);
    return sum;
  }

  addRow(row, sum) {
    for (let outcome = 0; outcome < OUTCOMES.length; outcome++) {
      const times = this.counts[row * OUTCOMES.length + outcome];
      sum.counts[outcome] += times;
      sum.decisions += times;
    }
    sum.sent += this.sent[row];
    sum.last = Math.max(sum.last, this.last[row]);
  }
}

function wantedRows(selection, table) {
  const names = Object.keys(FILTERS).filter((name) => FILTERS[name].table === table);
  const matches = matcher(selection, names);
  const rows = report[table];
  const wanted = new Uint8Array(rows.length);
  for (let row = 0; row < rows.length; row++) wanted[row] = matches(rows[row]);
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

function figuresOf(selection) {
  const { deed, actor, first, span, times, sent } = report.facts;
  const facts = selectedFacts(selection);
  const deeds = new Sums(report.deeds);
  const actors = new Sums(report.actors);
  for (let index = 0; index < facts.length; index++) {
    const fact = facts[index];
    const outcome = report.outcomeOf[deed[fact]];
    const last = first[fact] + span[fact];
    deeds.add(deed[fact], outcome, times[fact], sent[fact], last);
    actors.add(actor[fact], outcome, times[fact], sent[fact], last);
  }
  return { facts, deeds, actors, whole: actors.total(), hosts: deeds.by("host") };
}

// For each of these sums of deeds, the actors behind it.
function actorsBehind(sums, figures) {
  if (!sums.length) return [];
  const { deed, actor } = report.facts;
  const placeOf = new Int32Array(report.deeds.length).fill(-1);
  sums.forEach((sum, place) => sum.members.forEach((member) => (placeOf[member] = place)));
  const found = sums.map(() => new Set());
  const { facts } = figures;
  for (let index = 0; index < facts.length; index++) {
    const place = placeOf[deed[facts[index]]];
    if (place >= 0) found[place].add(actor[facts[index]]);
  }
  return found.map((members) => [...members].map((member) => report.actors[member]));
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
