import { authorization } from "./credentials.js";

/** This is longer than the server waits for the broker, so that its reason arrives. */
const TIMEOUT_MILLIS = 12_000;

/** The server has answered with an error. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** No answer has come, so the request may or may not have been carried out. */
export class NoAnswer extends Error {
  constructor() {
    super("The broker does not answer.");
  }
}

/**
 * Whether the broker cannot serve for now, whatever it is asked.
 * @param {unknown} error
 */
export const isOutage = (error) =>
  error instanceof NoAnswer || (error instanceof Refusal && error.status >= 500);

/**
 * Gives a successful response whose body has arrived, or throws one of the errors above.
 * @param {string} address what follows `api/`
 * @param {RequestInit} options
 * @param {string | null} credentials
 */
export async function send(address, options = {}, credentials = authorization()) {
  const timeout = AbortSignal.timeout(TIMEOUT_MILLIS);
  let response;
  let text;
  try {
    response = await fetch(`api/${address}`, {
      ...options,
      headers: { "X-Millrace-Dashboard": "1", ...(credentials && { Authorization: credentials }) },
      signal: options.signal ? AbortSignal.any([options.signal, timeout]) : timeout,
    });
    text = await response.text();
  } catch {
    throw new NoAnswer();
  }
  if (!response.ok) {
    // A proxy answers with a page of its own when it cannot reach the broker.
    const isOurs = response.headers.get("Content-Type")?.startsWith("text/plain");
    const reason = (isOurs && text.trim()) || `The request got the status ${response.status}.`;
    throw new Refusal(response.status, reason);
  }
  return new Response(text, { headers: response.headers });
}
