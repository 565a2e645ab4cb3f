// Building the page. Strings become text nodes and are never parsed, so a record's text stays text.

const byId = (id) => document.getElementById(id);

// Children may be nested in arrays. Those that are null, false or empty are left out.
function nodes(children) {
  const present = children.flat(Infinity).filter(Boolean);
  return present.map((child) => (typeof child === "string" ? printable(child) : child));
}

// element("p.note.small", { title: "…", onclick: handler }, "text", otherElement)
function element(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made[name] = value;
    else if (name === "style") Object.assign(made.style, value);
    else if (value !== null && value !== undefined) made.setAttribute(name, value);
  }
  made.append(...nodes(children));
  return made;
}

// Replaces an element's content. If the keyboard was in there, it stays on the same control, or else nearby.
function fill(target, ...children) {
  const hadFocus = target.contains(document.activeElement);
  const key = document.activeElement?.dataset.key;
  target.replaceChildren(...nodes(children));
  if (!hadFocus) return;
  const same = key && [...target.querySelectorAll("[data-key]")].find((control) => control.dataset.key === key);
  (same || target.closest("[tabindex]"))?.focus({ preventScroll: true });
}

const joined = (items, separator) => items.flatMap((item, index) => (index ? [separator, item] : [item]));
const note = (...children) => element("p.note", {}, children);
const badge = (kind, text) => element(`span.badge.${kind}`, {}, text);
const timeElement = (time) => element("time", {}, moment(time));

function button(text, onclick, attributes = {}) {
  return element("button", { type: "button", "data-key": text, onclick, ...attributes }, text);
}

// `lines` is a function, so that it gives what holds at the moment of the click.
function copyButton(text, lines, attributes) {
  async function copy({ target }) {
    const copied = lines().map(printable).join("\n");
    try {
      await navigator.clipboard.writeText(copied);
      target.textContent = byId("spoken").textContent = "Copied";
      setTimeout(() => (target.textContent = text), 1500);
    } catch {
      // Browsers give no clipboard to a page that is served over plain HTTP.
      byId("to-copy").value = copied;
      byId("copy-by-hand").showModal();
      byId("to-copy").select();
    }
  }
  return button(text, copy, attributes);
}

// How long each list is shown. A new selection starts them short again.
const lengths = new Map();
const onPhone = matchMedia("(max-width: 720px)");

function shortened(name, items, usual, redraw) {
  const length = lengths.get(name) ?? (onPhone.matches ? Math.min(usual, 5) : usual);
  const left = items.length - length;
  function lengthen() {
    lengths.set(name, Math.max(length * 3, 25));
    redraw();
  }
  const more =
    left > 0 && element("p.more", {}, button("Show more", lengthen, { "data-key": name }), `${number(left)} more`);
  return { shown: items.slice(0, length), more };
}
