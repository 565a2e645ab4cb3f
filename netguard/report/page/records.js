// Unpacks what netguard/report/page_data.py wrote: deeds, actors, and the facts that join them in order of time.

const report = JSON.parse(byId("texts").textContent);
const OUTCOMES = Object.keys(report.outcomes);
const verdictWord = (outcome) => report.outcomes[outcome].replace(" ", "-");

async function unpack() {
  const binary = atob(byId("numbers").textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  const numbers = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();

  const { wait, ...facts } = numbers.facts;
  facts.first = new Float64Array(wait.length);
  for (let index = 0, time = 0; index < wait.length; index++) facts.first[index] = time += wait[index];
  const deeds = rowsOf(report.deeds, numbers.deeds);
  report.facts = facts;
  report.deeds = deeds;
  report.actors = rowsOf(report.actors, numbers.actors);
  // The place of each deed's outcome in OUTCOMES. The end of a connection is no decision, and has none.
  report.outcomeOf = Int8Array.from(deeds, (deed) => (deed.isEnding ? -1 : OUTCOMES.indexOf(deed.outcome)));
  report.start = facts.first[0];
  report.end = facts.first.reduce((latest, first, index) => Math.max(latest, first + facts.span[index]), 0);
  report.summarisedHosts = distinct(
    deeds.filter((deed) => deed.isSummarised),
    "host",
  );
}

function rowsOf(values, codes) {
  const names = Object.keys(codes);
  const blank = Object.fromEntries(names.map((name) => [name, null]));
  const rows = (codes[names[0]] ?? []).map(() => ({ ...blank }));
  for (const name of names) {
    const column = codes[name];
    const distinct = values[name];
    for (let index = 0; index < rows.length; index++) rows[index][name] = distinct[column[index]];
  }
  return rows;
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
