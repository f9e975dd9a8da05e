// The server sends and takes bytes. Here they are text, in which a byte that is not part of valid
// UTF-8 stands as a lone surrogate, so that a binary name makes the round trip unchanged.

const STRAY = 0xdc00;
const TAIL = "[\\x80-\\xbf]";
const NON_ASCII = new RegExp(
  [
    `[\\xc2-\\xdf]${TAIL}`,
    `(?:\\xe0[\\xa0-\\xbf]|\\xed[\\x80-\\x9f]|[\\xe1-\\xec\\xee\\xef]${TAIL})${TAIL}`,
    `(?:\\xf0[\\x90-\\xbf]|\\xf4[\\x80-\\x8f]|[\\xf1-\\xf3]${TAIL})${TAIL}{2}`,
    "[\\x80-\\xff]",
  ].join("|"),
  "g",
);
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** @param {string} bytes one in each character */
export function decode(bytes) {
  return bytes.replace(NON_ASCII, (sequence) =>
    sequence.length === 1
      ? String.fromCharCode(STRAY + sequence.charCodeAt(0))
      : utf8.decode(Uint8Array.from(sequence, (byte) => byte.charCodeAt(0))),
  );
}

/**
 * Spells out what would be invisible, or would reorder the text around it.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(/(?![\t\n])[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x80 || code >= STRAY ? `\\x${hex(code, 2)}` : `\\u${hex(code, 4)}`;
  });
}

/**
 * Whether the server has cut a text short. It then ends with its full length.
 * @param {string} text
 */
export const isCut = (text) => /… \(\d{4,} bytes\)$/.test(text);

/** @typedef {Record<string, string | number | undefined>} Parameters */

/**
 * Leaves out those that are empty.
 * @param {Parameters} parameters
 */
export function toQuery(parameters) {
  /** @param {string} character */
  const quote = (character) =>
    /\p{Cs}/u.test(character)
      ? `%${hex(character.charCodeAt(0), 2)}`
      : encodeURIComponent(character);
  return Object.entries(parameters)
    .filter(([, value]) => value !== undefined && value !== "")
    .map(([name, value]) => `${name}=${Array.from(String(value), quote).join("")}`)
    .join("&");
}

/**
 * @param {string} query
 * @returns {Record<string, string>}
 */
export function fromQuery(query) {
  const pairs = query.split("&").map((pair) => {
    const [name, ...value] = pair.split("=");
    const bytes = value
      .join("=")
      .replace(/%([0-9a-f]{2})/gi, (_, digits) => String.fromCharCode(Number.parseInt(digits, 16)));
    return [name, decode(bytes)];
  });
  return Object.fromEntries(pairs);
}

/**
 * @param {number} code
 * @param {number} digits how many of the last to keep
 */
function hex(code, digits) {
  return code.toString(16).padStart(digits, "0").slice(-digits);
}
