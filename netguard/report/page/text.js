// Numbers, sizes and times as text. Times are seconds since 1970, and are shown in the reader's zone.

const HOUR = 3600;
const DAY = 24 * HOUR;

const numberFormat = new Intl.NumberFormat("en-US");
const number = (value) => numberFormat.format(value);
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const byText = (a, b) => (a < b ? -1 : Number(a > b));

function size(bytes) {
  let amount = bytes;
  for (const unit of ["B", "kB", "MB", "GB"]) {
    if (amount < 999.5) return `${amount.toFixed(amount < 10 && unit !== "B" ? 1 : 0)} ${unit}`;
    amount /= 1000;
  }
  return `${amount.toFixed(1)} TB`;
}

const twoDigits = (value) => String(value).padStart(2, "0");
const dateOf = (time) => new Date(time * 1000);
const timeOf = (date) => date.getTime() / 1000;

function day(time) {
  const date = dateOf(time);
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

const clock = (time) => `${twoDigits(dateOf(time).getHours())}:${twoDigits(dateOf(time).getMinutes())}`;
const moment = (time) => `${day(time)} ${clock(time)}`;
const exactClock = (time) => `${clock(time)}:${twoDigits(dateOf(time).getSeconds())}`;
const utcMoment = (time) => dateOf(time).toISOString().replace(":00.000Z", "Z");

// A line break or a right-to-left mark in a record could hide part of a name, or of a command that is then copied.
function printable(text) {
  return text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
}

const shellWord = (text) => (/^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
