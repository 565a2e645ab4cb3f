// What needs a person: alerts, the calls that were stopped or would be, and the entries that would allow them.

const NAMED = 3; // commands, projects or machines beside one finding
const ALERT_ORDER = ["tampering", "deny-list", "many-urls"];

const outcomeBadge = (outcome) => badge(outcome, capitalised(report.outcomes[outcome]));
const isNamed = (deed) => !deed.host.startsWith("(");
const isFleet = () => report.machines.length > 1;

function someLinks(name, values) {
  const links = values.slice(0, NAMED).map((value) => filterLink(name, value));
  return [joined(links, ", "), values.length > NAMED && ` and ${number(values.length - NAMED)} more`];
}

// "from git push, curl in shop on laptop-7"
function originOf(commands, { projects, devices }) {
  const some = (name, values) =>
    values.length > NAMED ? counted(values.length, FILTERS[name].label.toLowerCase()) : someLinks(name, values);
  const parts = [
    ["from", "command", commands],
    ["in", "project", projects],
    ["on", "device", isFleet() ? devices : []],
  ];
  const known = parts.filter(([, , values]) => values.length);
  return joined(
    known.map(([word, name, values]) => [`${word} `, some(name, values)]),
    " ",
  );
}

// Selects, and goes on to the list of single decisions.
function whenLink(changes, text) {
  const onclick = () => setTimeout(() => goTo("records"));
  return link(changes, text, { onclick, class: "when", title: "Show each time it happened" });
}

function drawAlerts(figures) {
  const found = figures.deeds.by("alert").sort((a, b) => ALERT_ORDER.indexOf(a.name) - ALERT_ORDER.indexOf(b.name));
  const places = placesOf(found, figures);
  const lines = found.map((sum, place) => {
    const named = (field) => sum.distinct(report.deeds, field);
    const aims = named("why").map((why) => why.replace(/^tampering(: | with netguard$)/, ""));
    const subjects = sum.name === "tampering" ? capitalised(aims.join("; ")) : someLinks("host", named("host"));
    return alertLine(
      sum.name,
      `${capitalised(report.alerts[sum.name])}: ${fateOf(sum)}.`,
      [subjects, " ", element("span.soft", {}, originOf(named("command"), places[place]))],
      whenLink({ alert: [sum.name] }, `Last ${moment(sum.last)}`),
    );
  });
  fill(byId("alerts"), hiddenTampering(found), lines, silentMachines());
}

function fateOf(sum) {
  const passed = sum.count("allowed") + sum.count("logged");
  const calls = counted(sum.decisions, "call");
  if (passed === sum.decisions) return `${calls} went ahead`;
  if (sum.count("blocked") === sum.decisions) return `${calls} stopped`;
  return `${calls}, ${number(passed)} went ahead`;
}

function alertLine(kind, title, details, action) {
  return element(`div.alert.${kind}`, {}, element("p", {}, element("strong", {}, title), " ", details), action);
}

// No selection may hide that there was tampering.
function hiddenTampering(found) {
  const hidden = report.tampering - (found.find((sum) => sum.name === "tampering")?.decisions ?? 0);
  const action = element("a.when", { href: addressOf({ alert: ["tampering"] }) }, "Show all");
  const title = `${capitalised(report.alerts.tampering)}: ${counted(hidden, "call")} outside this selection`;
  return hidden > 0 && alertLine("elsewhere", title, "", action);
}

function silentMachines() {
  const silent = isFleet() ? report.machines.filter(matcher(selected, ["device"])).filter((each) => each.isSilent) : [];
  const action = button("Machines", () => goTo("machines"));
  const title = `${counted(silent.length, "machine")} silent:`;
  return silent.length && alertLine("silent", title, someLinks("device", distinct(silent, "device")), action);
}

// Tampering comes first. What the deny list stopped has been decided already, so it comes last.
const URGENCIES = { tampering: 0, "deny-list": 2 };
const urgency = (sum) => URGENCIES[sum.example.alert] ?? 1;

function drawObjections(figures) {
  const all = figures.deeds.by("objection");
  const open = all.filter((sum) => !sum.example.isLifted);
  const lifted = all.reduce((calls, sum) => calls + (sum.example.isLifted ? sum.decisions : 0), 0);
  open.sort((a, b) => urgency(a) - urgency(b) || busiestFirst(a, b));
  const { shown, more } = shortened("objections", open, 6, () => drawObjections(figures));
  const places = placesOf(shown, figures);
  fill(
    byId("objections"),
    element(
      "ul.findings",
      {},
      shown.map((sum, place) => objectionItem(sum, places[place])),
    ),
    !open.length && note("Nothing here needs a decision."),
    more,
    lifted && note(`Left out: ${counted(lifted, "call")} that the policy has allowed since.`),
  );
}

function objectionItem(sum, places) {
  const deed = sum.example;
  const commands = sum.distinct(report.deeds, "command");
  const isCommand = !isNamed(deed) && commands.length === 1;
  const subject = isCommand ? filterLink("command", deed.command) : filterLink("host", deed.host, deed.target);
  const exactly = { host: [deed.host], verdict: [verdictWord(deed.outcome)] };
  if (!isNamed(deed)) Object.assign(exactly, deed.why && { why: [deed.why] }, isCommand && { command: commands });
  const rule = deed.rulePlace && element("span", { title: printable(deed.rulePlace) }, ` (${deed.rule})`);
  const origin = originOf(isCommand ? [] : commands, places);
  const entry = report.entries[deed.entry];
  const when = whenLink(exactly, `${counted(sum.decisions, "call")}, last ${moment(sum.last)}`);
  return element(
    "li",
    {},
    element("p.subject", {}, outcomeBadge(deed.outcome), element("strong", {}, subject), when),
    element("p", {}, capitalised(deed.why ?? ""), rule, origin.length && element("span.soft", {}, " · ", origin)),
    entry?.isRisky && element("p.caution", {}, `Take care before you allow it: ${entry.note}`),
    deed.remedy &&
      element(
        "p.command",
        {},
        element("code", {}, deed.remedy),
        copyButton("Copy", () => [deed.remedy]),
      ),
  );
}

// What a person ticked or unticked, by entry. It outlasts a selection.
const ticks = new Map();
const isTicked = (sum) => ticks.get(sum.name) ?? !report.entries[sum.name].isHeld;

function drawSuggestions(figures) {
  const redraw = () => drawSuggestions(figures);
  const all = figures.deeds.by("entry").sort(busiestFirst);
  const ticked = all.filter(isTicked);
  const lines = () => ["allow:", ...ticked.map((sum) => `  - ${report.entries[sum.name].yaml}`), ""];
  function group(name, isHeld, usual, heading) {
    const sums = all.filter((sum) => report.entries[sum.name].isHeld === isHeld);
    const { shown, more } = shortened(name, sums, usual, redraw);
    const items = element(
      "ul.entries",
      {},
      shown.map((sum) => entryItem(sum, redraw)),
    );
    return sums.length && element(`div.${name}`, {}, heading, items, more);
  }
  const ready = all.filter((sum) => !report.entries[sum.name].isHeld);
  function tickAllOrNone() {
    for (const sum of ticked.length ? ticked : ready) ticks.set(sum.name, !ticked.length);
    redraw();
  }
  const actions = [
    ticked.length && copyButton(`Copy ${number(ticked.length)} ticked`, lines, { class: "main" }),
    (ticked.length || ready.length) &&
      button(ticked.length ? "Tick none" : "Tick all", tickAllOrNone, { "data-key": "ticks" }),
    ticked.length && element("span.soft", {}, "then paste into ", element("code", {}, "netguard allow -")),
  ];
  const shut = ["Some names resolved to private addresses, and also need "];
  fill(
    byId("suggestions"),
    !all.length && note("No entry to suggest for this selection."),
    element("p.action", {}, actions),
    group("ready", false, 5),
    group("held", true, 3, element("h3", {}, "Held back: allow these only after a look")),
    all.length &&
      report.privateAddresses &&
      note(shut, element("code", {}, `allowPrivateAddresses: ${report.privateAddresses}`)),
  );
}

function entryItem(sum, redraw) {
  const entry = report.entries[sum.name];
  function onchange({ target }) {
    ticks.set(sum.name, target.checked);
    redraw();
  }
  const box = element("input", {
    type: "checkbox",
    checked: isTicked(sum) ? "" : null,
    "data-key": entry.yaml,
    onchange,
  });
  const covers = entry.covers.length && ["covers ", someLinks("host", entry.covers)];
  const remarks = joined([entry.note, covers].filter(Boolean), "; ");
  return element(
    "li",
    {},
    element("label", {}, box, element("code", {}, entry.yaml)),
    element("span.calls", {}, counted(sum.decisions, "call")),
    remarks.length && element("p.soft", {}, remarks),
  );
}
