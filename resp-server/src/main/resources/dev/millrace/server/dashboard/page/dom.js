// Every node is made here, and a string only ever becomes a text node.
import { visible } from "./bytes.js";

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | false | undefined>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Changes only what differs, so that a refresh keeps the focus, the selection and the scrolling.
 * @param {Element} container
 * @param {...Child} children
 */
export function update(container, ...children) {
  merge(container, h("div", {}, ...children));
}

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) {
      element.setAttribute(name, String(value));
    }
  }
  for (const child of children) {
    if (child) {
      element.append(typeof child === "string" ? visible(child) : child);
    }
  }
  return element;
}

/**
 * @param {Element} shown
 * @param {Element} wanted
 */
function merge(shown, wanted) {
  const wantedNodes = [...wanted.childNodes];
  wantedNodes.forEach((node, index) => {
    const old = shown.childNodes[index];
    if (!old) {
      shown.append(node);
    } else if (old instanceof Element && node instanceof Element && isSameThing(old, node)) {
      copyAttributes(old, node);
      // A button must act on what is shown now, and not on what was shown when it first appeared.
      if (old instanceof HTMLElement && node instanceof HTMLElement) {
        old.onclick = node.onclick;
      }
      merge(old, node);
    } else if (!old.isEqualNode(node)) {
      old.replaceWith(node);
    }
  });
  while (shown.childNodes.length > wantedNodes.length) {
    shown.lastChild?.remove();
  }
}

/**
 * A button with another label does something else, and must not inherit the focus or a click.
 * @param {Element} old
 * @param {Element} node
 */
function isSameThing(old, node) {
  return old.tagName === node.tagName && (old.tagName !== "BUTTON" || old.isEqualNode(node));
}

/**
 * @param {Element} shown
 * @param {Element} wanted
 */
function copyAttributes(shown, wanted) {
  for (const name of new Set([...shown.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (value === null) {
      shown.removeAttribute(name);
    } else if (value !== shown.getAttribute(name)) {
      shown.setAttribute(name, value);
    }
  }
}
