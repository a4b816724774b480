// Builds elements. Strings only ever become text nodes.

const DRAWN = new Set(["svg", "path", "circle"]);

/**
 * @param {string} shape A tag with its classes, such as `p.quiet`.
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 * @returns {HTMLElement | SVGElement}
 */
export function element(shape, attributes, ...children) {
  const [tag, ...classes] = shape.split(".").filter(Boolean);
  const made = DRAWN.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  if (classes.length) made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) assign(made, name, String(value));
  made.append(...nodes(children));
  return made;
}

/** @type {(shape: string, ...children: Child[]) => HTMLElement | SVGElement} */
export const h = (shape, ...children) => element(shape, {}, children);

/** @type {<T extends HTMLElement>(id: string, kind: new () => T) => T} */
export const find = (id, kind) => {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`The page has no #${id}`);
};

/**
 * Gives an element these children by changing only what differs, so that focus, selection and scrolling stay.
 * @param {Element} parent
 * @param {Child[]} children
 * @returns {void}
 */
export function show(parent, ...children) {
  const [wanted, present] = [nodes(children), [...parent.childNodes]];
  present.slice(wanted.length).forEach((node) => node.remove());
  wanted.forEach((node, at) => {
    const old = present[at];
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (node instanceof Element && (old instanceof HTMLElement || old instanceof SVGElement)) {
      old.getAttributeNames().filter((name) => !node.hasAttribute(name)).forEach((name) => old.removeAttribute(name));
      for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) assign(old, name, value);
      show(old, ...node.childNodes);
    } else if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  });
}

/**
 * Sets the choices of a list, and keeps the one that is made if it is still among them.
 * @param {HTMLSelectElement} select
 * @param {string[]} values
 * @returns {void}
 */
export function offer(select, values, chosen = select.value) {
  show(select, values.map((value) => element("option", { value }, value)));
  select.selectedIndex = Math.max(values.indexOf(chosen), 0);
}

/** @type {(target: HTMLElement | SVGElement, name: string, value: string) => void} */
function assign(target, name, value) {
  // The content security policy forbids the attribute, and allows this.
  if (name === "style") target.style.cssText = value;
  else target.setAttribute(name, value);
}

/** @type {(child: Child) => Node[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child instanceof Node) return [child];
  return child || child === 0 ? [document.createTextNode(String(child))] : [];
}
