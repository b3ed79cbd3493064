// Builds elements. Text only ever becomes text nodes, so no id can turn into markup.

/** @typedef {Node | string | false | undefined | ContentList} Content */
/** @typedef {{readonly [index: number]: Content, flat: unknown}} ContentList an array, which a JSDoc type cannot nest directly */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * Spells out the marks that change the direction of text. One in an id would turn round the rest of its line, amounts included.
 * @param {string} text
 */
function plain(text) {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

/**
 * @param {Content[]} content
 * @returns {(Node | string)[]}
 */
export function nodes(...content) {
  return content.flatMap((part) => (Array.isArray(part) ? nodes(...part) : typeof part === "string" ? plain(part) : part instanceof Node ? part : []));
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Content[]} content
 * @returns {E}
 */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  element.append(...nodes(...content));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function h(tag, attributes = {}, ...content) {
  return fill(document.createElement(tag), attributes, content);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function svg(tag, attributes = {}, ...content) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}
