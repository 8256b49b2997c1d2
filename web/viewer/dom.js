// Builds elements, in which users' text can only ever be text, and changes them without disturbing the reader.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} made
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === true) made.setAttribute(name, "");
    else if (value || value === 0 || value === "") made.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (child || child === 0) made.append(child instanceof Node ? child : String(child));
  }
  return made;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function shape(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * An element that the page is known to have.
 * @template {Element} E
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => E} kind
 */
export function required(root, selector, kind) {
  const found = root.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * Only for markup that Rust made, and in which it has escaped all text.
 * @param {string} markup
 */
export function parsed(markup) {
  const template = document.createElement("template");
  template.innerHTML = markup;
  return template.content;
}

/**
 * Gives `shown` the children of `fresh`, and touches only what differs. So focus, scroll and open details stay.
 * @param {Node} shown
 * @param {Node} fresh
 */
export function patch(shown, fresh) {
  const olds = [...shown.childNodes];
  const news = [...fresh.childNodes];
  for (const old of olds.splice(news.length)) old.remove();
  news.forEach((node, index) => {
    const old = olds[index];
    if (!old) shown.appendChild(node);
    else if (old.isEqualNode(node)) return;
    else if (old.nodeName !== node.nodeName || node instanceof SVGSVGElement) old.replaceWith(node);
    else if (old instanceof Element && node instanceof Element) patchElement(old, node);
    else old.nodeValue = node.nodeValue;
  });
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function patchElement(shown, fresh) {
  for (const name of shown.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  patch(shown, fresh);
}

/** @param {Node} node */
export function holdsSelection(node) {
  const selection = getSelection();
  return selection !== null && !selection.isCollapsed && selection.containsNode(node, true);
}
