// Errors, results and progress as people read them. `millrace-jobs work` stores each as JSON.
import { indented } from "./format.js";

const REASON_LENGTH = 200;

/**
 * The value in full.
 * @param {string} text
 */
export function readable(text) {
  const run = parseRun(text);
  if (!run) {
    return indented(text);
  }
  const ending = run.exitCode === undefined ? "Running" : `Exit code ${run.exitCode}`;
  return `${ending}, pid ${run.pid} on ${run.host}\n${run.output}`;
}

/**
 * An error in one line. An exception's reason is at its start, and a program's at its end.
 * @param {string} error
 */
export function reasonOf(error) {
  const run = parseRun(error);
  if (!run) {
    return excerpt(error.trim().split("\n", 1)[0] ?? "", REASON_LENGTH);
  }
  const lastLine = run.output.trimEnd().split("\n").at(-1);
  return excerpt(`Exit code ${run.exitCode}${lastLine ? `: ${lastLine}` : ""}`, REASON_LENGTH);
}

/**
 * @param {string} text
 * @param {number} length in characters
 */
export function excerpt(text, length) {
  const characters = Array.from(text);
  return characters.length > length ? `${characters.slice(0, length).join("")}…` : text;
}

/** @param {string} text */
function parseRun(text) {
  try {
    const { host, pid, "exit-code": exitCode, output, ...rest } = JSON.parse(text);
    const isRun =
      typeof host === "string" &&
      Number.isInteger(pid) &&
      typeof output === "string" &&
      Object.keys(rest).length === 0;
    return isRun ? { host, pid, exitCode, output } : null;
  } catch {
    return null;
  }
}
