"use strict";
var POINTS = {};  // Filled by the scripts under points/.
const DASHES = ["solid", "dot", "dash", "dashdot", "longdash"];
const LINE_TONES = ["accent", "quiet", "unsure", "better", "ink"];
const COMMITS = DATA.commits.map(([id, subject, time, link]) =>
  ({short: id.slice(0, 7), subject, link, day: new Date(time * 1000).toISOString().slice(0, 10)}));
const loading = new Map();

DATA.charts.forEach((chart, index) => {
  chart.index = index;
  const worse = chart.steps.filter((step) => step.is_worse && step.standing !== "dismissed");
  chart.lastWorse = Math.max(-1, ...worse.map((step) => step.after));
});

function load(file) {
  if (!loading.has(file)) {
    loading.set(file, new Promise((onload, onerror) => document.head.append(element("script", {src: file, onload, onerror}))));
  }
  return loading.get(file);
}

function verdictOf(step) {
  if (step.standing === "dismissed") return "unchanged";
  return step.is_worse === null ? "undecided" : step.is_worse ? "regressed" : "improved";
}

const sizeOf = (step) => (step.change === null ? "from zero" : percent(step.change));

function commitLink(index) {
  const {short, link} = COMMITS[index];
  return link ? element("a", {href: link, rel: "noreferrer"}, short) : short;
}

function stepRow({chart, step}) {
  const only = () => {
    $("#search").value = chart.name;
    show();
  };
  const where = chart.lines.length > 1 ? element("div", {class: "quiet"}, chart.lines[step.line]) : null;
  return element("tr", {},
    element("td", {}, verdictLabel(verdictOf(step), sizeOf(step))),
    element("td", {}, element("button", {onclick: only}, chart.name), where),
    element("td", {class: "number"}, commitLink(step.after)),
    element("td", {class: "roomy"}, COMMITS[step.after].subject, element("span", {class: "quiet"}, " · since ", commitLink(step.before))),
    element("td", {class: "number roomy"}, COMMITS[step.after].day),
    element("td", {class: `number ${step.standing === "confirmed" ? "" : "quiet"}`}, step.standing));
}

function describe(chart, width) {
  const lines = POINTS[chart.index].map(([gaps, y]) => {
    let at = 0;
    return {x: gaps.map((gap) => (at += gap)), y};
  });
  const about = (at) => literal(`${COMMITS[at].short} ${COMMITS[at].subject.slice(0, 60)}`);
  const traces = lines.map(({x, y}, index) => ({
    x, y, name: literal(chart.lines[index]), text: x.map(about), hoverinfo: "y+text",
    mode: x.length > 100 ? "lines" : "lines+markers", marker: {size: 4},
    line: {width: 1.3, dash: DASHES[index % DASHES.length], color: colour(LINE_TONES[index % LINE_TONES.length])},
  }));
  const steps = chart.steps.filter((step) => step.standing !== "dismissed");
  const tone = (step) => colour({regressed: "worse", improved: "better"}[verdictOf(step)] ?? "unsure");
  const symbol = (step) => (step.change < 0 ? "triangle-down" : "triangle-up") + (step.standing === "confirmed" ? "" : "-open");
  traces.push({
    x: steps.map((step) => step.after), showlegend: false, mode: "markers", hoverinfo: "text",
    y: steps.map((step) => lines[step.line].y[lines[step.line].x.indexOf(step.after)]),
    text: steps.map((step) => `${sizeOf(step)}, ${step.standing}<br>${about(step.after)}`),
    marker: {size: 13, color: steps.map(tone), symbol: steps.map(symbol), line: {width: 2, color: steps.map(tone)}},
  });
  const count = Math.min(COMMITS.length, Math.max(2, Math.floor(width / 120)));
  const tickvals = Array.from({length: count}, (_, n) => Math.round(n * (COMMITS.length - 1) / Math.max(1, count - 1)));
  const yaxis = valueAxis(chart.unit, lines.flatMap(({y}) => y));
  return [traces, {
    showlegend: lines.length > 1, yaxis, height: 260 + (lines.length > 1 ? 20 * lines.length : 0),
    xaxis: {tickvals, ticktext: tickvals.map((at) => `${COMMITS[at].short}<br>${COMMITS[at].day}`), zeroline: false, tickangle: 0},
    shapes: steps.map((step) => (
      {type: "line", x0: step.after, x1: step.after, yref: "paper", y0: 0, y1: 1, line: {width: 1, dash: "dot", color: tone(step)}})),
  }];
}

function card(chart) {
  const place = element("div");
  const open = ({x}) => COMMITS[x].link && window.open(COMMITS[x].link, "_blank", "noreferrer");
  load(chart.file).then(
    () => draw(place, () => describe(chart, place.clientWidth), open),
    () => place.append(`${chart.file} is missing. Publish the whole folder.`));
  const facts = [`now ${chart.latest}`, chart.direction && `${chart.direction} is better`, chart.lines.length === 1 && chart.lines[0]];
  return element("div", {}, element("h3", {}, chart.name), element("p", {class: "quiet"}, facts.filter(Boolean).join(" · ")), place);
}

function show() {
  const matches = searcher();
  const charts = DATA.charts.filter((chart) => matches(`${chart.name} ${chart.lines.join(" ")}`));
  const steps = charts.flatMap((chart) => chart.steps.map((step) => ({chart, step})));
  steps.sort((a, b) => b.step.after - a.step.after || Math.abs(b.step.change) - Math.abs(a.step.change));
  $("#steps").hidden = !steps.length;
  inPortions(steps, 10, $("#steps tbody"), $("#steps > button"), stepRow);
  inPortions(charts.sort((a, b) => b.lastWorse - a.lastWorse), 6, $("#charts .cards"), $("#charts > button"), card);
  if (!charts.length) $("#charts .cards").append("No case matches.");
}

const heads = [["Step", ""], ["Case", ""], ["Commit", "number"], ["", "roomy"], ["Date", "number roomy"], ["", ""]];
$("#steps thead").append(element("tr", {}, heads.map(([title, kind]) => element("th", {class: kind}, title))));
$("#extent").textContent =
  `${plural(DATA.charts.length, "case")} over ${plural(COMMITS.length, "commit")}, from ${COMMITS[0].day} to ${COMMITS.at(-1).day}.`;
$("#search").addEventListener("input", afterTyping(show));
show();
