// Draws the page for the selection, at the start and whenever that changes.

const PERIODS = { "24 hours": DAY, "7 days": 7 * DAY };
const MEANINGS = {
  allowed: "the policy agreed",
  logged: "went ahead in audit mode",
  asked: "put to a person",
  blocked: "did not go ahead",
};

function goTo(id) {
  const section = byId(id).closest("section");
  section.style.scrollMarginTop = `${byId("bar").offsetHeight + 12}px`;
  section.scrollIntoView();
  section.focus({ preventScroll: true });
}

function drawScope() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const span = report.end ? `${moment(report.start)} to ${moment(report.end)}, ${zone}` : "No records";
  const filters = [...report.filters, (report.since || report.until) && periodText(report)].filter(Boolean);
  fill(byId("scope"), span, filters.length && `. Written only for ${filters.join("; ")}`);
}

function chip(label, text, without) {
  const content = [element("span.kind", {}, label), element("span.value", {}, text), element("b", {}, "×")];
  return link(without, content, { class: "chip", "aria-label": printable(`Remove ${label} ${text}`) });
}

function drawSelection() {
  const chips = Object.entries(FILTERS).flatMap(([name, { label }]) =>
    (selected[name] ?? []).map((value) =>
      chip(label, value, { [name]: selected[name].filter((each) => each !== value) }),
    ),
  );
  if (selected.since || selected.until) chips.push(chip("Time", periodText(selected), { since: null, until: null }));
  fill(byId("chips"), chips, chips.length > 1 && element("a", { href: addressOf({}) }, "Clear all"));

  const periods = Object.entries(PERIODS).filter(([, length]) => report.end - report.start > length);
  const choices = [...periods.map(([title, length]) => [`Last ${title}`, latest(length)]), ["All", undefined]];
  const links = choices.map(([title, since]) =>
    link({ since, until: null }, title, {
      "aria-current": selected.since === since && !selected.until,
      "data-key": title,
    }),
  );
  fill(byId("periods"), periods.length && links);

  // On top of the filters that the file was written with, a repeated option would widen the selection.
  const options = !report.filters.length && !report.since && !report.until && optionsOf(selected);
  const command = element("code", {}, `netguard report ${options}`);
  fill(byId("same"), options && ["This selection in a terminal, on the same log: ", command]);
}

function drawTotals(figures) {
  const { whole, hosts } = figures;
  const tile = (title, amount, meaning) => [
    element("span.title", {}, title),
    element("strong", {}, amount),
    element("small", {}, meaning),
  ];
  const outcomes = ["logged", "blocked", "asked", "allowed"].map((outcome) => {
    const word = verdictWord(outcome);
    const isChosen = selected.verdict?.includes(word) ?? false;
    const content = tile(capitalised(report.outcomes[outcome]), number(whole.count(outcome)), MEANINGS[outcome]);
    const attributes = { class: `tile ${outcome}`, "aria-current": isChosen, "data-key": word };
    return link({ verdict: isChosen ? null : [word] }, content, attributes);
  });
  const jump = (id, content) => element("button.tile", { type: "button", onclick: () => goTo(id) }, content);
  const reached = hosts.filter((sum) => sum.decisions && isNamed(sum.example)).length;
  const receivers = hosts.filter((sum) => sum.sent).length;
  fill(
    byId("totals"),
    outcomes,
    jump("hosts", tile("Hosts", number(reached), `${number(newHosts(figures).length)} of them new`)),
    jump(
      "sent",
      receivers
        ? tile("Sent", size(whole.sent), `to ${counted(receivers, "host")}`)
        : tile("Sent", "–", "none measured"),
    ),
  );
  byId("decisions").textContent = byId("spoken").textContent = counted(whole.decisions, "decision");
}

function summaryNotice() {
  const hosts = report.summarisedHosts;
  if (!hosts.length) return null;
  const isAffected = selected.session || selected.since || selected.until;
  return [
    "To keep this file small, the allowed calls to ",
    someLinks("host", hosts),
    " are counted by the day (UTC) and without their sessions. Everything else is exact. ",
    isAffected && element("strong", {}, "So this selection's count of those calls is not exact. "),
    "A report with --since or --host has them in full.",
  ];
}

function drawNotices(figures, ignored) {
  const isEmpty = !figures.facts.length;
  const nothingYet = report.logEnd
    ? "No record matches the filters that this report was written with."
    : "Nothing has been recorded yet. Once netguard has decided some calls, write this report again.";
  const notices = [
    !report.end && nothingYet,
    report.end && isEmpty && ["Nothing matches this selection. ", element("a", { href: addressOf({}) }, "Clear it")],
    ignored.length && `This part of the address means nothing here, and was left out: ${ignored.join(", ")}`,
    report.unreadable && `${counted(report.unreadable, "unreadable line")} in the log could not be counted.`,
    summaryNotice(),
  ];
  fill(
    byId("notices"),
    notices.filter(Boolean).map((notice) => element("p.notice", {}, notice)),
  );
  document.body.classList.toggle("empty", isEmpty);
}

// Panels above grow and shrink with the selection, which must not move the one that a person is using.
function keepingPlace(change) {
  const section = document.activeElement?.closest("section");
  const before = section?.getBoundingClientRect().top;
  change();
  if (section?.offsetHeight && scrollY) scrollBy(0, section.getBoundingClientRect().top - before);
}

let shownFigures;

// `typed` is what the search box would add to the selection.
function show(typed = {}) {
  const { selection, ignored } = readAddress();
  selected = { ...selection, ...typed };
  const isShown = addressOf(selected) === document.body.dataset.selection;
  if (!isShown) shownFigures = figuresOf(selected);
  drawNotices(shownFigures, ignored);
  if (isShown) return;
  lengths.clear();
  drawSelection();
  drawChanges();
  const parts = [drawTimeline, drawAlerts, drawTotals, drawObjections, drawSuggestions, drawHosts, drawSent];
  for (const draw of [...parts, drawBreakdown, drawMachines, drawRecords]) draw(shownFigures);
  document.title = ["netguard report", ...pairsOf(selected).map(([, value]) => printable(value))].join(" · ");
  document.body.dataset.selection = addressOf(selected);
}

async function start() {
  await unpack();
  drawScope();
  document.body.classList.remove("loading");
  show();
  startSearch();
  addEventListener("hashchange", () => {
    clearSearch();
    keepingPlace(show);
  });
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) drawTimeline(shownFigures);
    width = innerWidth;
  });
}

start().catch((error) => {
  fill(byId("notices"), element("p.notice", {}, `This browser cannot show the report: ${error.message}`));
  throw error;
});
