import { times, whole } from "./table.js";

const PANEL_WIDTH = 410;
const LABEL_WIDTH = 144;
const LONGEST_BAR = 150;
const ROW_HEIGHT = 19;
const TOP = 48;

// These colours read on white and on black, since a page's theme need not be the one that an image is told of.
const STYLE = `text { font: 12px system-ui, sans-serif; fill: #747d88 }
.title { font-size: 15px } .title, .heading, .ours text { font-weight: 600 }
rect { fill: #8b949e; opacity: .55 } .ours rect, .ours text { fill: #2f7de9; opacity: 1 }`;

/** Bar charts in `columns` columns. A panel is `{ title, lead, bars: [{ label, value, isOurs }] }`, on its own scale. */
export function chart(title, panels, columns) {
  const panelHeight = 38 + ROW_HEIGHT * Math.max(...panels.map(({ bars }) => bars.length));
  const width = PANEL_WIDTH * columns;
  const height = TOP + panelHeight * Math.ceil(panels.length / columns) - 16;
  const placed = panels.map((panel, index) => {
    const [x, y] = [PANEL_WIDTH * (index % columns), TOP + panelHeight * Math.floor(index / columns)];
    return `<g transform="translate(${x} ${y})">\n${drawPanel(panel)}\n</g>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">
<title>${title}</title>
<style>${STYLE}</style>
<text class="title" y="17">${title}</text>
${placed.join("\n")}
</svg>
`;
}

function drawPanel({ title, lead, bars }) {
  const largest = Math.max(...bars.map(({ value }) => value));
  const rows = bars.map(({ label, value, isOurs }, index) => {
    const length = Math.max(1, Math.round((LONGEST_BAR * value) / largest));
    const figure = isOurs && times(lead) ? `${whole(value)} · ${times(lead)}` : whole(value);
    return [
      `<g${isOurs ? ' class="ours"' : ""} transform="translate(0 ${9 + ROW_HEIGHT * index})">`,
      `<text y="11">${label}</text>`,
      `<rect x="${LABEL_WIDTH}" width="${length}" height="14" rx="2"/>`,
      `<text x="${LABEL_WIDTH + length + 6}" y="11">${figure}</text></g>`,
    ].join("");
  });
  return [`<text class="heading">${title}</text>`, ...rows].join("\n");
}
