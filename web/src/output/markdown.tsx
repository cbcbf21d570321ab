// Markdown as elements. The parser's HTML is never used: only the tags and attributes named here can appear.

import "./markdown.css";
import { Image } from "lucide-preact";
import MarkdownIt, { type Token } from "markdown-it";
import { type ComponentChild, h } from "preact";
import { Icon } from "../ui/parts";
import { visible } from "../ui/text";

const parser = new MarkdownIt({ html: false, linkify: false });

const PLAIN_TAGS = new Set("p blockquote ul li em strong s table thead tbody tr".split(" "));
const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
/** Emphasis nests without end, and an element that is too deep would overflow the stack. */
const DEEPEST = 60;
/** The view's own headings come first. */
const FIRST_LEVEL = 4;

export const elementsOf = (text: string): ComponentChild[] => nested(parser.parse(text, {}));

/** The tokens are flat: one opens an element, and a later one closes it. */
function nested(tokens: Token[]): ComponentChild[] {
  const outer: [Token, ComponentChild[]][] = [];
  let children: ComponentChild[] = [];
  let tooDeep = 0;
  for (const token of tokens) {
    if (token.nesting === 0) children.push(leaf(token));
    else if (tooDeep > 0 || (token.nesting > 0 && outer.length >= DEEPEST)) tooDeep += token.nesting;
    else if (token.nesting > 0) {
      outer.push([token, children]);
      children = [];
    } else {
      const [opener, siblings] = outer.pop() ?? [token, []];
      siblings.push(opener.hidden ? children : branch(opener, children));
      children = siblings;
    }
  }
  return children;
}

function branch(token: Token, children: ComponentChild[]): ComponentChild {
  const { tag } = token;
  if (PLAIN_TAGS.has(tag)) return h(tag, null, children);
  if (tag === "a") return link(String(token.attrGet("href")), children);
  if (tag === "ol") return <ol start={Number(token.attrGet("start") ?? 1)}>{children}</ol>;
  if (tag === "th" || tag === "td") {
    return h(tag, { "data-align": /center|right/.exec(String(token.attrGet("style")))?.[0] }, children);
  }
  if (!/^h[1-6]$/.test(tag)) return children;
  const level = Number(tag[1]);
  return h(`h${Math.min(FIRST_LEVEL + level - 1, 6)}`, { "data-level": level }, children);
}

function leaf(token: Token): ComponentChild {
  switch (token.type) {
    case "inline":
      return nested(token.children ?? []);
    case "softbreak":
      return " ";
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    case "code_inline":
      return <code>{visible(token.content)}</code>;
    case "fence":
    case "code_block":
      return <pre>{visible(token.content)}</pre>;
    case "image":
      // Loading it would tell its server who is reading.
      return (
        <span class="chip" title={`Not loaded: ${token.attrGet("src")}`}>
          <Icon of={Image} size={12} />
          <span class="clip">Image: {visible(token.content) || "not loaded"}</span>
        </span>
      );
    default:
      return visible(token.content);
  }
}

/** A relative link would lead into the office's own server. */
function link(href: string, children: ComponentChild[]): ComponentChild {
  if (!SAFE_LINK.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}
