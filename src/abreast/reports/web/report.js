"use strict";
const SIDES = ["baseline", "candidate"];
const [CHANGE, LOW, HIGH] = [2, 3, 4];
const MOST_IN_FOREST = 30;
const TONES = {regressed: "worse", failed: "worse", improved: "better", undecided: "unsure"};
const SYMBOLS = {regressed: "triangle-up", improved: "triangle-down", undecided: "diamond-open"};
const SIDE_STYLES = [{tone: "quiet", symbol: "circle-open", dash: "dot"}, {tone: "accent", symbol: "diamond", dash: "solid"}];
const COLUMNS = [
  {title: "Verdict", key: (one) => one.rank, cell: (one) => verdictLabel(one.verdict)},
  {title: "Case", key: (one) => one.name, cell: (one) => element("button", {"aria-expanded": false}, one.name)},
  {title: "Baseline", key: (one) => one.numbers[0], field: "baseline", class: "number roomy"},
  {title: "Candidate", key: (one) => one.numbers[1], field: "candidate", class: "number roomy"},
  {title: "Change", key: (one) => one.numbers[CHANGE], field: "change", class: "number"},
  {title: "95% interval", key: (one) => one.numbers[LOW], field: "interval", class: "number roomy"},
  {title: "Pairs", key: (one) => Number(one.pairs), field: "pairs", class: "number roomy"},
].filter((column) => !column.field || DATA.cases.some((one) => one[column.field]));
// With no change to show, a phone has room for the value.
if (COLUMNS.at(-1).field === "candidate") COLUMNS.at(-1).class = "number";

const choice = {verdict: null, result: null, column: COLUMNS[0], sign: 1};
DATA.cases.forEach((one, rank) => Object.assign(one, {rank, name: one.place ? `${one.place}: ${one.case}` : one.case}));

function tally(cases) {
  const counts = new Map();
  for (const {verdict} of cases) counts.set(verdict, (counts.get(verdict) ?? 0) + 1);
  return counts;
}

function toggle(key, value, ...children) {
  const button = element("button", {"aria-pressed": false, "data-choice": key, onclick() {
    choice[key] = choice[key] === value ? null : value;
    for (const other of document.querySelectorAll(`[data-choice=${key}]`)) {
      other.setAttribute("aria-pressed", other === button && choice[key] !== null);
    }
    show();
  }}, ...children);
  return button;
}

function show() {
  const matches = searcher();
  const cases = DATA.cases.filter((one) =>
    (choice.verdict ?? one.verdict) === one.verdict && (choice.result ?? one.result) === one.result && matches(one.name));
  const collate = new Intl.Collator("en", {numeric: true}).compare;
  cases.sort((first, second) => {
    const [a, b] = [first, second].map(choice.column.key);
    if (a === null || b === null) return (a === null) - (b === null);
    return choice.sign * (typeof a === "string" ? collate(a, b) : a - b);
  });
  inPortions(cases, 100, $("#cases tbody"), $("#more"), caseRow);
  if (!cases.length) $("#cases tbody").append(element("tr", {}, element("td", {colspan: COLUMNS.length}, "No case matches.")));
  showForest(cases.filter((one) => one.numbers[CHANGE] !== null));
  showCurves(new Set(cases.map((one) => one.rank)));
}

function showHead() {
  $("#cases thead").replaceChildren(element("tr", {}, COLUMNS.map((column) => {
    const sort = () => {
      Object.assign(choice, {sign: choice.column === column ? -choice.sign : 1, column});
      showHead();
      show();
    };
    const order = column !== choice.column ? "none" : choice.sign > 0 ? "ascending" : "descending";
    return element("th", {class: column.class ?? "", "aria-sort": order}, element("button", {onclick: sort}, column.title));
  })));
}

function caseRow(one) {
  const cells = COLUMNS.map((column) => element("td", {class: column.class ?? ""}, column.cell?.(one) ?? one[column.field]));
  const row = element("tr", {class: "case", id: `case-${one.rank}`, onclick() {
    const button = row.querySelector("button"), wasOpen = button.getAttribute("aria-expanded") === "true";
    button.setAttribute("aria-expanded", !wasOpen);
    if (wasOpen) row.nextSibling.remove();
    else {
      const shown = cells.filter((cell) => cell.offsetParent).length;
      row.after(element("tr", {class: "opened"}, element("td", {colspan: shown}, caseDetails(one))));
    }
  }}, cells);
  return row;
}

function caseDetails(one) {
  const result = DATA.results[one.result], chart = element("div");
  const part = (title, body) => (body ? [element("h3", {}, title), body] : []);
  const text = (content) => content && element("pre", {}, content);
  const facts = (pairs) => Object.keys(pairs).length && element("dl", {},
    Object.entries(pairs).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
  const hasLaunches = one.launches.some(([, values]) => values.length);
  if (hasLaunches) draw(chart, () => launchChart(one, result));
  const values = [one.baseline, one.candidate].filter(Boolean).join(" → ");
  return [
    element("p", {}, [values, one.change, one.interval].filter(Boolean).join("  "), one.note && element("br"), one.note),
    ...part("Every launch", hasLaunches && chart),
    ...part("To repeat just this", text(result.repeat && result.repeat + (one.filter && ` --filter=${one.filter}`))),
    ...one.outputs.flatMap((index, side) => (index === null || (!side && !one.baseline && one.verdict !== "failed") ? [] : [
      ...part(`The ${SIDES[side]}'s last launch`, text(DATA.outputs[index][0] || "Its command was not recorded.")),
      DATA.outputs[index][1] && element("details", {}, element("summary", {}, "Output"), text(DATA.outputs[index][1])),
    ])),
    ...part("Environment", facts(result.environment)),
    ...part("Machine", facts(result.machine)),
  ];
}

function sideTrace(side, x, y, mode) {
  const {tone, symbol, dash} = SIDE_STYLES[side];
  return {name: SIDES[side], x, y, mode, marker: {symbol, size: 7, color: colour(tone)}, line: {dash, width: 1.5}};
}

function launchChart(one, result) {
  const traces = one.launches.map(([times, y], side) => sideTrace(side, DATA.times[times], y, "markers"));
  const xaxis = {title: {text: result.isTimed ? "seconds from the first launch" : "launch"}, zeroline: false};
  return [traces, {xaxis, yaxis: valueAxis(one.unit, traces.flatMap(({y}) => y)), showlegend: true}];
}

function showForest(all) {
  const section = $("#changes"), cases = all.slice(0, MOST_IN_FOREST);
  section.hidden = !cases.length;
  if (section.hidden) return;
  const which = all.length > cases.length ? `The first ${cases.length} of ${plural(all.length, "case")}, in the table's order. ` : "";
  section.querySelector("p").textContent = `${which}The candidate against the baseline, with 95% intervals.`;
  const place = section.querySelector("div");
  place.style.minHeight = `${forestHeight(cases)}px`;
  draw(place, () => forestChart(cases, place.clientWidth), ({y}) => {
    const row = $(`#case-${cases[y].rank}`);
    if (row.querySelector("[aria-expanded=false]")) row.click();
    row.scrollIntoView({behavior: "smooth"});
  });
}

const forestHeight = (cases) => 50 + 24 * cases.length;

// On a scale of ratios, so that a halving is as long as a doubling.
function forestChart(cases, width) {
  const ratio = (change) => Math.log(Math.max(1 + change, 1e-3));
  const traces = [...tally(cases).keys()].map((verdict) => {
    const rows = cases.flatMap((one, row) => (one.verdict === verdict ? [row] : []));
    const each = (get) => rows.map((row) => get(cases[row]));
    const reach = (end) => each(({numbers}) => Math.abs(ratio(numbers[end] ?? numbers[CHANGE]) - ratio(numbers[CHANGE])));
    const color = colour(TONES[verdict] ?? "quiet");
    return {
      name: verdict, mode: "markers", y: rows, x: each(({numbers}) => ratio(numbers[CHANGE])), hoverinfo: "text",
      text: each((one) => literal(`${one.name}: ${one.change} ${one.interval}`)),
      marker: {color, size: 10, symbol: SYMBOLS[verdict] ?? "circle"},
      error_x: {array: reach(HIGH), arrayminus: reach(LOW), color, thickness: 1.5, width: 3},
    };
  });
  const ends = cases.flatMap(({numbers}) => numbers.slice(CHANGE).filter((end) => end !== null).map(ratio));
  const [low, high] = [Math.min(-0.01, ...ends), Math.max(0.01, ...ends)], room = (high - low) / (width / 130);
  const ticks = [0];
  for (const steps of [[.01, .02, .05, .1, .2, .5, 1, 2, 4, 9, 29, 99, 999], [-.01, -.02, -.05, -.1, -.2, -.5, -.75, -.9, -.99]]) {
    let last = 0;
    for (const step of steps) if (Math.abs(ratio(step) - last) >= room) ticks.push(step), last = ratio(step);
  }
  const most = Math.max(12, Math.floor(width / 18));
  const shortened = (name) => (name.length > most ? `${name.slice(0, most / 3)}…${name.slice(-most * 2 / 3)}` : name);
  const margin = (high - low) / 20;
  return [traces, {
    height: forestHeight(cases), showlegend: false, margin: {l: 10, r: 25, t: 10, b: 10},
    xaxis: {
      range: [low - margin, high + margin], tickvals: ticks.map(ratio), tickangle: 0,
      ticktext: ticks.map((tick) => (tick ? percent(tick).replace(".0", "") : "0")),
    },
    yaxis: {
      range: [cases.length - 0.5, -0.5], zeroline: false, fixedrange: true, tickvals: cases.map((_, row) => row),
      ticktext: cases.map((one) => literal(`${shortened(one.name)} `)),
    },
  }];
}

function sizeLabel(size) {
  for (const [unit, factor] of [["Gi", 2 ** 30], ["G", 1e9], ["Mi", 2 ** 20], ["M", 1e6], ["Ki", 1024], ["k", 1e3]]) {
    if (size && size % factor === 0) return `${size / factor}${unit}`;
  }
  return String(size);
}

function showCurves(ranks) {
  const section = $("#scaling"), curves = DATA.curves.filter((curve) => curve.cases.some((rank) => ranks.has(rank)));
  section.hidden = !curves.length;
  inPortions(curves, 4, section.querySelector(".cards"), section.querySelector(":scope > button"), (curve) => {
    const chart = element("div"), cases = curve.cases.map((rank) => DATA.cases[rank]);
    const values = SIDES.map((_, side) => cases.map((one) => one.numbers[side]));
    const known = values.flat().filter((value) => value !== null);
    const scale = (all) => (Math.min(...all) > 0 && Math.max(...all) / Math.min(...all) > 20 ? "log" : "linear");
    const ticks = curve.sizes.length <= 8 ? {tickvals: curve.sizes, ticktext: curve.sizes.map(sizeLabel)} : {};
    draw(chart, () => [
      values.map((y, side) => sideTrace(side, curve.sizes, y, "lines+markers")).filter(({y}) => y.some((v) => v !== null)),
      {
        xaxis: {type: scale(curve.sizes), title: {text: "N"}, tickformat: ".3~s", ...ticks},
        yaxis: {...valueAxis(cases[0].unit, known), ...(scale(known) === "log" && {type: "log", dtick: 1, autorangeoptions: {}})},
      },
    ]);
    return element("div", {}, element("h3", {}, curve.name), chart);
  });
}

function showGrid() {
  const platforms = [...new Set(DATA.results.map(({names}) => names[0]))], rows = new Map();
  const byResult = DATA.results.map(() => []);
  for (const one of DATA.cases) byResult[one.result].push(one);
  DATA.results.forEach(({names: [platform, benchmark, variant]}, index) => {
    const name = variant === "default" ? benchmark : `${benchmark}/${variant}`;
    if (!rows.has(name)) rows.set(name, new Map());
    rows.get(name).set(platform, index);
  });
  const cell = (index) => {
    const [[verdict, count] = []] = tally(byResult[index] ?? []);
    if (!verdict) return element("td");
    const [worst, ...others] = byResult[index];
    const amount = others.length ? `${count} of ${others.length + 1} ${verdict}` : verdict;
    const change = ["regressed", "improved"].includes(verdict) ? `, ${worst.change}` : "";
    return element("td", {}, toggle("result", index, verdictLabel(verdict, amount + change)));
  };
  const worst = (cells) => Math.min(...[...cells.values()].map((index) => byResult[index][0]?.rank ?? Infinity));
  const body = element("tbody"), more = element("button", {hidden: ""});
  $("#grid").hidden = DATA.results.length < 2;
  $("#grid div").append(element("table", {},
    element("thead", {}, element("tr", {}, ["", ...platforms].map((name) => element("th", {}, name)))), body));
  $("#grid").append(more);
  // A long grid starts with its worst rows.
  const ordered = rows.size > 20 ? [...rows].sort(([, a], [, b]) => worst(a) - worst(b)) : [...rows];
  inPortions(ordered, 20, body, more, ([name, cells]) =>
    element("tr", {}, element("th", {scope: "row"}, name), platforms.map((platform) => cell(cells.get(platform)))));
}

for (const [verdict, count] of tally(DATA.cases)) {
  $("#verdicts").append(toggle("verdict", verdict, verdictLabel(verdict, `${count.toLocaleString("en")} ${verdict}`)));
}
$("#search").addEventListener("input", afterTyping(show));
showHead();
showGrid();
show();
