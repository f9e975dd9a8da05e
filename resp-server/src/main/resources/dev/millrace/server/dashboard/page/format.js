const whole = new Intl.NumberFormat("en");
const rounded = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const CLOCK = /** @type {const} */ ({ hour: "numeric", minute: "2-digit", second: "2-digit" });
const DATE = /** @type {const} */ ({ year: "numeric", month: "short", day: "numeric" });
const clock = new Intl.DateTimeFormat(undefined, { ...CLOCK, timeZoneName: "short" });
const calendar = new Intl.DateTimeFormat(undefined, { ...DATE, ...CLOCK, timeZoneName: "short" });

/** @param {number | string} value */
export const count = (value) => whole.format(Number(value));

/** @param {number} value */
export const compact = (value) => rounded.format(value);

/**
 * The date and time in the browser's zone, which is named. A job may be due later than any date.
 * @param {number} unixMillis
 */
export const time = (unixMillis) =>
  Number.isNaN(new Date(unixMillis).getTime()) ? "the far future" : calendar.format(unixMillis);

/** @param {number} unixMillis */
export const timeOfDay = (unixMillis) => clock.format(unixMillis);

/**
 * The date and time in another zone, or null if the browser does not know that zone.
 * @param {number} unixMillis
 * @param {string} zone as Java names it, which includes forms such as Z and UTC+02:00
 */
export function timeIn(unixMillis, zone) {
  const timeZone = zone === "Z" ? "UTC" : zone.replace(/^(UTC|GMT|UT)(?=[+-])/, "");
  try {
    return `${new Date(unixMillis).toLocaleString(undefined, { ...DATE, ...CLOCK, timeZone })} ${zone}`;
  } catch {
    return null;
  }
}

/** @param {number} value */
export const bytes = (value) => inUnits(value, { GB: 2 ** 30, MB: 2 ** 20, KB: 2 ** 10, B: 1 });

/** @param {number} value */
export const micros = (value) => inUnits(value, { s: 1e6, ms: 1e3, µs: 1 });

/** @param {number} millis */
export const duration = (millis) =>
  inUnits(Math.max(0, millis), { d: 864e5, h: 36e5, min: 6e4, s: 1e3, ms: 1 });

/**
 * @param {number} unixMillis
 * @param {number} nowMillis
 */
export function relative(unixMillis, nowMillis) {
  const distance = Math.abs(unixMillis - nowMillis);
  if (distance < 1000) {
    return "now";
  }
  return unixMillis > nowMillis ? `in ${duration(distance)}` : `${duration(distance)} ago`;
}

/**
 * Indents JSON token by token, because parsing it would round large numbers and drop repeated keys.
 * Any other text stays as it is.
 * @param {string} text
 */
export function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  const deepestIndent = 20;
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, deepestIndent))}`;
  return text.replace(/"(?:[^"\\]|\\.)*"|\[\s*]|{\s*}|[[\]{},:]|\s+/g, (token) => {
    depth += Number(token === "[" || token === "{") - Number(token === "]" || token === "}");
    switch (token) {
      case "[":
      case "{":
      case ",":
        return token + newLine();
      case "]":
      case "}":
        return newLine() + token;
      default:
        return token === ":" ? ": " : token.trim();
    }
  });
}

/**
 * @param {number} value
 * @param {Record<string, number>} units from the largest down to 1
 */
function inUnits(value, units) {
  const [name, size] = Object.entries(units).find(([, unit]) => Math.max(value, 1) >= unit) ?? [
    "",
    1,
  ];
  const amount = value / size;
  return `${count(amount.toFixed(amount < 10 ? 1 : 0))} ${name}`;
}
