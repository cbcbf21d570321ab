// xterm.js makes style elements and style attributes, and the page's content security policy allows
// neither as they come. The elements get the page's nonce, and the attributes go through the CSSOM.

const nonce = document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? "";
const createElement = document.createElement.bind(document);

function setAttribute(this: HTMLElement, name: string, value: string): void {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}

function createAllowed(tag: string): HTMLElement {
  const element = createElement(tag);
  if (tag === "style") element.nonce = nonce;
  if (tag === "span") element.setAttribute = setAttribute;
  return element;
}

export const documentForXterm = new Proxy(document, {
  get(real, name) {
    if (name === "createElement") return createAllowed;
    const value = Reflect.get(real, name);
    return typeof value === "function" ? value.bind(real) : value;
  },
});

/** While it opens, xterm.js also makes a style element with the real document. */
export function withStyleNonce(open: () => void): void {
  Object.defineProperty(document, "createElement", { value: createAllowed, configurable: true });
  try {
    open();
  } finally {
    Reflect.deleteProperty(document, "createElement");
  }
}
