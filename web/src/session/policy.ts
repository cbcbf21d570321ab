// xterm.js makes style elements and style attributes, and the page's content security policy allows
// neither as they come. The elements get the page's nonce, and the attributes go through the CSSOM.
// It has no option for this, and uses the global document for both. Preact makes its elements another way.

const nonce = document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? "";
const createElement = document.createElement.bind(document);

function setAttribute(this: HTMLElement, name: string, value: string): void {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}

export function allowXtermStyles(): void {
  document.createElement = (tag: string) => {
    const element = createElement(tag);
    if (tag === "style") element.nonce = nonce;
    if (tag === "span") element.setAttribute = setAttribute;
    return element;
  };
}
