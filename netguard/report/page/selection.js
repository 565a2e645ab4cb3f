// The selection, which the address bar holds: `#host=*.example.com&verdict=stopped&since=2026-05-01T00:00Z`.
// A filter that has an `option` matches just what that option of `netguard report` does (audit/counts/query.py).

const equalTo = (wanted) => (value) => value === wanted;

function inAnyCase(wanted) {
  const lower = wanted.toLowerCase();
  return (value) => value?.toLowerCase() === lower;
}

function hostLike(wanted) {
  const pattern = wanted.trim().toLowerCase();
  const parts = pattern.split("*");
  const apex = pattern.replace(/^\*\*\./, "");
  return (host) => host === apex || (parts.length > 1 && holdsInOrder(host, parts));
}

// As a regular expression, a pattern with many stars could take very long.
function holdsInOrder(text, parts) {
  if (!text.startsWith(parts[0])) return false;
  let position = parts[0].length;
  for (let index = 1; index < parts.length - 1; index++) {
    position = text.indexOf(parts[index], position);
    if (position < 0) return false;
    position += parts[index].length;
  }
  return text.length - position >= parts.at(-1).length && text.endsWith(parts.at(-1));
}

function within(folder) {
  const top = folder.replace(/[/\\]+$/, "");
  return (project) => project === top || project?.startsWith(`${top}/`) || project?.startsWith(`${top}\\`);
}

const among = (word) => (words) => words.includes(word.toLowerCase());

// A row passes a filter if any of the `fields` passes its test.
const FILTERS = {
  verdict: { label: "Verdict", table: "deeds", option: "--verdict", fields: { verdicts: among } },
  host: { label: "Host", table: "deeds", option: "--host", fields: { host: hostLike } },
  project: { label: "Project", table: "actors", option: "--project", fields: { project: within, remote: equalTo } },
  program: { label: "Program", table: "deeds", option: "--program", fields: { program: inAnyCase } },
  session: { label: "Session", table: "actors", option: "--session", fields: { session: equalTo } },
  device: {
    label: "Machine",
    table: "actors",
    option: "--device",
    fields: { device: inAnyCase, hostname: inAnyCase, uid: inAnyCase },
  },
  tool: { label: "Tool", table: "deeds", option: "--tool", fields: { tool: inAnyCase } },
  agent: { label: "Agent", table: "actors", fields: { agent: equalTo } },
  user: { label: "User", table: "actors", fields: { user: equalTo } },
  command: { label: "Command", table: "deeds", fields: { command: equalTo } },
  why: { label: "Reason", table: "deeds", fields: { why: equalTo } },
  rule: { label: "Rule", table: "deeds", fields: { rule: equalTo } },
  alert: { label: "Alert", table: "deeds", fields: { alert: equalTo } },
};

// Facts are counted by the hour, so a selection begins and ends on one.
const hourStart = (time) => Math.floor(time / HOUR) * HOUR;
const hourEnd = (time) => Math.ceil(time / HOUR) * HOUR;

// A day alone means its start in the reader's zone, as on the command line. NaN if it is no time.
function parseTime(text) {
  const found = /^(\d{4}-\d\d-(\d\d))(?:[T ](\d\d:\d\d(?::\d\d)?)(Z|[+-]\d\d:\d\d)?)?$/i.exec(text);
  if (!found || new Date(found[1]).getUTCDate() !== Number(found[2])) return NaN;
  return timeOf(new Date(`${found[1]}T${found[3] ?? "00:00"}${found[4] ?? ""}`));
}

// A selection maps each filter to a list of values, any of which may match, and may have `since` and `until`.
function readAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const selection = {};
  const ignored = [];
  for (const [name, value] of parameters) {
    const time = parseTime(value.replace(/(:\d\d) (\d\d:\d\d)$/, "$1+$2")); // a typed `+` reads as a space
    if (Object.hasOwn(FILTERS, name) && value) selection[name] = parameters.getAll(name).filter(Boolean);
    else if (name === "since" && time >= 0) selection.since = hourStart(time);
    else if (name === "until" && time >= 0) selection.until = hourEnd(time);
    else if (name !== "all") ignored.push(`${name}=${value}`);
  }
  return { selection, ignored };
}

function pairsOf(selection) {
  const times = ["since", "until"].filter((name) => selection[name]).map((name) => [name, utcMoment(selection[name])]);
  return [...Object.keys(FILTERS).flatMap((name) => (selection[name] ?? []).map((value) => [name, value])), ...times];
}

function addressOf(selection) {
  const pairs = pairsOf(selection);
  if (!pairs.length) return "#all"; // a bare `#` would scroll to the top
  return `#${new URLSearchParams(pairs)}`.replaceAll("%3A", ":").replaceAll("%2F", "/");
}

// The same selection as options of `netguard report`, or null if it has no option for some part.
function optionsOf(selection) {
  const pairs = pairsOf(selection);
  if (pairs.some(([name]) => FILTERS[name] && !FILTERS[name].option)) return null;
  return pairs.map(([name, value]) => `${FILTERS[name]?.option ?? `--${name}`} ${shellWord(value)}`).join(" ");
}

// Each field of a filter, with a test of whether its value is one of those that are wanted.
function fieldTests(name, wanted) {
  return Object.entries(FILTERS[name].fields).map(([field, testFor]) => {
    const tests = wanted.map(testFor);
    return [field, (value) => tests.some((test) => test(value))];
  });
}

// For the short lists of machines and changes.
function matcher(selection, names) {
  const filters = names.filter((name) => selection[name]).map((name) => fieldTests(name, selection[name]));
  return (row) => filters.every((fields) => fields.some(([field, test]) => test(row[field])));
}

// The selection that the page shows. While a person types, it is ahead of the address bar.
let selected = {};

function select(changes) {
  location.hash = addressOf({ ...selected, ...changes });
}

function link(changes, content, attributes = {}) {
  const href = addressOf({ ...selected, ...changes });
  return element("a", { href, "data-key": JSON.stringify(Object.values(changes)), ...attributes }, content);
}

// A project is shown by its last folder, and a session by the start of its id. The title has the whole.
function shortName(name, value) {
  if (name === "project") return value.split(/[/\\]/).findLast(Boolean) ?? value;
  return name === "session" && value.length > 13 ? `${value.slice(0, 8)}…` : value;
}

function filterLink(name, value, text = value && shortName(name, value)) {
  return value && link({ [name]: [value] }, text, { title: printable(`${FILTERS[name].label} ${value}`) });
}
