// A comment drawn in a packet, where the course's renderer is out of reach. The Markdown parser that comes with
// reveal.js only cuts the text into tokens: the elements are made here, so nothing typed ever goes in as HTML.

const FORMULA = /^(?:\$\$[^]+?\$\$|\$[^$]+\$|\\\([^]+?\\\)|\\\[[^]+?\\\])/;
const TAGS = { paragraph: "p", list_item: "li", strong: "strong", em: "em", del: "s", blockquote: "blockquote", link: "u" };
const loaded = new Promise((done) => addEventListener("load", done)); // the libraries come after this script
let parser;

function tokensOf(text) {
  if (!parser) {
    parser = RevealMarkdown().marked;
    const tokenizer = (rest) => FORMULA.test(rest) && { type: "formula", raw: rest.match(FORMULA)[0] };
    const start = (rest) => rest.search(/\$|\\[([]/);
    parser.use({ breaks: true, extensions: [{ name: "formula", level: "inline", start, tokenizer }] });
  }
  return parser.lexer(text);
}

/** What has no rule here, such as a formula, HTML or a picture, stays as it was typed. */
function nodesOf({ type, raw, text, tokens, ...token }) {
  const inner = (tokens ?? token.items)?.flatMap(nodesOf);
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, ...nodesOf(cell))));
  if (type in TAGS) return [element(TAGS[type], {}, ...inner)];
  if (type === "list") return [element(token.ordered ? "ol" : "ul", { start: token.start }, ...inner)];
  if (type === "heading") return [element(`h${token.depth}`, {}, ...inner)];
  if (type === "table") return [element("table", {}, row("th", token.header), ...token.rows.map((r) => row("td", r)))];
  if (type === "code") return [element("pre", {}, text)];
  if (type === "codespan") return [element("code", {}, raw.replace(/^`+|`+$/g, ""))];
  if (type === "br" || type === "hr") return [element(type)];
  if (type === "escape" && raw !== "\\$") return [raw.slice(1)];
  return inner ?? [raw];
}

async function drawnHere(text) {
  await loaded;
  await MathJax.startup.promise;
  const drawn = element("div", {}, ...tokensOf(text).flatMap(nodesOf));
  document.body.append(drawn); // MathJax measures the text around a formula
  try {
    MathJax.typeset([drawn]);
    MathJax.typesetClear();
  } catch {
    drawn.textContent = text;
  }
  drawn.remove();
  return drawn;
}
