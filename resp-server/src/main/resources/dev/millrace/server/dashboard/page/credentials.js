// The page sends the credentials itself, because a browser cannot be made to forget those that were
// typed into its own prompt. Open tabs share them, and they go when the last tab closes.

const KEY = "authorization";

/** Any header that is not Basic keeps the browser from adding credentials that it remembers. */
const SIGNED_OUT = "None";

const tabs = new BroadcastChannel("credentials");

/** The value of the Authorization header, if somebody has signed in or out. */
export const authorization = () => sessionStorage.getItem(KEY);

/**
 * @param {string} user
 * @param {string} password
 */
export function basic(user, password) {
  const bytes = new TextEncoder().encode(`${user}:${password}`);
  return `Basic ${btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))}`;
}

/** @param {string} header */
export function signInWith(header) {
  tabs.postMessage(header);
  adopt(header);
}

export const signOut = () => signInWith(SIGNED_OUT);

/** @param {string} header */
function adopt(header) {
  sessionStorage.setItem(KEY, header);
  dispatchEvent(new Event("userchange"));
}

// A new tab asks with an empty message, and the others answer with what they have.
tabs.addEventListener("message", ({ data }) => {
  const own = authorization();
  if (data && data !== own) {
    adopt(data);
  } else if (!data && own) {
    tabs.postMessage(own);
  }
});
if (!authorization()) {
  tabs.postMessage("");
}
