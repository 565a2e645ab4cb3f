// Unpacks what netguard/report/dashboard.py wrote: deeds, actors, and the facts that join them in order of time.

const report = JSON.parse(byId("texts").textContent);
const OUTCOMES = Object.keys(report.outcomes);
const verdictWord = (outcome) => report.outcomes[outcome].replace(" ", "-");

// Deeds or actors, by column. `values` has each column's distinct values, and `codes` which of them each row has.
class Table {
  constructor(values, codes) {
    this.values = values;
    this.codes = codes;
    this.length = Object.values(codes)[0]?.length ?? 0;
    // There may be a million rows, so one holds only its position, and looks a field up when it is read.
    this.rowPrototype = {};
    for (const [field, column] of Object.entries(codes)) {
      Object.defineProperty(this.rowPrototype, field, {
        get() {
          return values[field][column[this.position]];
        },
      });
    }
  }

  at(position) {
    const row = Object.create(this.rowPrototype);
    row.position = position;
    return row;
  }

  // An empty table has no columns.
  column(field) {
    return { values: this.values[field] ?? [], codes: this.codes[field] ?? [] };
  }
}

async function unpack() {
  const bytes = await unzipped(byId("packed").textContent);
  let offset = bytes.indexOf("\n".charCodeAt(0));
  const { texts, shapes } = JSON.parse(new TextDecoder().decode(bytes.subarray(0, offset++)));
  const numbers = { deeds: {}, actors: {}, facts: {} };
  for (const [table, field, length, width] of shapes) {
    numbers[table][field] = columnOf(bytes.subarray(offset, (offset += length * width)), length, width);
  }
  Object.assign(report, texts);
  report.deeds = new Table(report.deeds, numbers.deeds);
  report.actors = new Table(report.actors, numbers.actors);

  const { wait, ...facts } = numbers.facts;
  report.facts = facts;
  facts.first = new Float64Array(wait.length);
  report.end = 0;
  for (let fact = 0, time = 0; fact < wait.length; fact++) {
    facts.first[fact] = time += wait[fact];
    report.end = Math.max(report.end, time + facts.span[fact]);
  }
  report.start = facts.first[0];
  const deeds = Array.from({ length: report.deeds.length }, (_, position) => report.deeds.at(position));
  // The place of each deed's outcome in OUTCOMES. The end of a connection is no decision, and has none.
  report.outcomeOf = Int8Array.from(deeds, (deed) => (deed.isEnding ? -1 : OUTCOMES.indexOf(deed.outcome)));
  const summarised = deeds.filter((deed) => deed.isSummarised);
  report.summarisedHosts = distinct(summarised, "host");
}

async function unzipped(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// The lowest byte of every number comes first, then the next byte of every number, and so on.
function columnOf(bytes, length, width) {
  const column = new (width < 4 ? Int32Array : Float64Array)(length);
  for (let byte = 0; byte < width; byte++) {
    const [start, worth] = [byte * length, 256 ** byte];
    for (let index = 0; index < length; index++) column[index] += bytes[start + index] * worth;
  }
  return column;
}

// The position of the first fact at or after this time.
function factAt(time) {
  let [low, high] = [0, report.facts.first.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (report.facts.first[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}
