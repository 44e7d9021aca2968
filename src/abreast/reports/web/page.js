"use strict";
const DATA = JSON.parse(document.getElementById("data").textContent);
const $ = (selector) => document.querySelector(selector);
const SIGNS = {
  regressed: "▲", improved: "▼", failed: "✕", undecided: "?", unchanged: "=",
  added: "+", removed: "−", skipped: "○", measured: "•",
};

// Strings become text nodes, so that no name is ever taken for markup.
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else made.setAttribute(name, value);
  }
  made.append(...children.flat().filter((child) => child != null && child !== false));
  return made;
}

// Plotly reads tags and entities in its labels.
const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (change) => `${change < 0 ? "−" : "+"}${Math.abs(change * 100).toFixed(1)}%`;
const verdictLabel = (verdict, text = verdict) =>
  element("span", {class: `verdict ${verdict}`}, `${SIGNS[verdict]} ${text}`);

function searcher() {
  const words = $("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

// Shows a long list a portion at a time.
function inPortions(items, size, parent, button, show) {
  let shown = 0;
  const more = () => {
    parent.append(...items.slice(shown, shown + size).map(show));
    shown += size;
    button.hidden = shown >= items.length;
    button.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
  };
  parent.querySelectorAll(".js-plotly-plot").forEach((old) => Plotly.purge(old));
  parent.replaceChildren();
  button.onclick = more;
  more();
}

const libraryLoaded = (async () => {
  await new Promise((done) => addEventListener("DOMContentLoaded", done));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  if ($("#library")) document.head.append(element("script", {}, $("#library").textContent));
})();
const drawings = new Map();

// `describe` returns traces and a layout. It is asked again when the colour scheme changes.
async function draw(place, describe, onClick) {
  drawings.set(place, [describe, onClick]);
  await libraryLoaded;
  if (!place.isConnected) return drawings.delete(place);
  const [traces, layout] = describe();
  const axis = {gridcolor: colour("rule"), zerolinecolor: colour("quiet"), automargin: true};
  await Plotly.newPlot(place, traces, {
    height: 260, margin: {l: 10, r: 10, t: 10, b: 10}, hovermode: "closest",
    paper_bgcolor: "transparent", plot_bgcolor: "transparent",
    font: {family: "system-ui, sans-serif", color: colour("ink")},
    legend: {orientation: "h", x: 0, y: 1, yanchor: "bottom"},
    // On a phone a drag must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    ...layout, xaxis: {...axis, ...layout.xaxis}, yaxis: {...axis, ...layout.yaxis},
  }, {displayModeBar: false, responsive: true});
  if (onClick) place.on("plotly_click", ({points}) => onClick(points[0]));
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const [place, rest] of drawings) draw(place, ...rest);
});

// With some room, or steady values would look wild.
function valueAxis(unit, values) {
  const middle = (values.reduce((a, b) => Math.min(a, b)) + values.reduce((a, b) => Math.max(a, b))) / 2;
  const isPlain = /^(s|B|B\/s|Hz)$/.test(unit);
  return {
    tickformat: "~s", hoverformat: ".4~s", ticksuffix: isPlain ? unit : "", title: {text: isPlain ? "" : literal(unit)},
    autorangeoptions: {include: [0.95 * middle, 1.05 * middle]},
  };
}

function afterTyping(act) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(act, 150);
  };
}
