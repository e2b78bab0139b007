"use strict";
// Names come from users' files, so they only ever become text nodes.
const report = JSON.parse(document.getElementById("report").textContent);
const page = report.page;
const BOUND_KEYS = ["mac", "decoder", "output", "setup", "axi0_bandwidth", "axi0_latency", "axi1_bandwidth",
  "axi1_latency"].map(name => name + "_cycles");
const COLOURS = ["#2f7ed8", "#8a63c9", "#1fa187", "#8b95a5", "#d9a514", "#ecd27c", "#d9552f", "#f0a588"];
const LEFT = 112, RIGHT = 24;

const byId = id => document.getElementById(id);
const count = value => Math.round(value).toLocaleString("en-US");
const percent = value => value.toFixed(1) + "%";
const short = value => value.toLocaleString("en-US", {notation: "compact", maximumSignificantDigits: 3});
const bytes = value => value < 1024 ? count(value) + " B"
  : value < 2 ** 20 ? (value / 1024).toFixed(1) + " KiB" : (value / 2 ** 20).toFixed(2) + " MiB";
const seconds = value => value < 1e-3 ? (value * 1e6).toPrecision(3) + " \u00b5s"
  : value < 1 ? (value * 1e3).toPrecision(3) + " ms" : value.toFixed(2) + " s";
const label = row => `${row.operator} ${row.kind} '${row.name}'`;
const colourOf = row => COLOURS[BOUND_KEYS.reduce((best, key, i) => row[key] > row[BOUND_KEYS[best]] ? i : best, 0)];

function fill(element, parent, attributes, text) {
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}
const add = (parent, tag, attributes = {}, text) => fill(document.createElement(tag), parent, attributes, text);
const draw = (parent, tag, attributes = {}, text) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), parent, attributes, text);
const hint = (element, text) => draw(element, "title", {}, text);
const canvas = (id, width, height) => draw(byId(id), "svg", {viewBox: `0 0 ${width} ${height}`, role: "img"});
const swatch = (parent, colour) => add(parent, "span", {class: "swatch", style: "background:" + colour});

// Round values from 0 up to `most`, about five of them.
function ticks(most, unit = 1) {
  const rough = Math.max(most, 1) / unit / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find(factor => factor * power >= rough) * power * unit;
  return Array.from({length: Math.floor(most / step) + 1}, (_, i) => i * step);
}
const byteTicks = most => ticks(most, most >= 2 ** 21 ? 2 ** 20 : most >= 2048 ? 1024 : 1);

function showSummary() {
  document.title = report.file + ": npusim profile";
  byId("title").textContent = report.file;
  byId("target").textContent =
    `${report.npu} at ${report.clock_mhz} MHz, with the memory timing of ${report.platform}` +
    `${report.timing === "assumed" ? " (assumed: the file records none)" : ""}, which was checked against ` +
    `${report.platform_checked}. npusim ${report.npusim}`;
  const memory = report.memory;
  for (const [value, name] of [[count(report.cycles), "NPU cycles"], [seconds(report.seconds), "an inference"],
    [percent(100 * report.mac_use), "MAC use"], [bytes(memory.arena_bytes), "arena"],
    ...memory.cache_bytes ? [[bytes(memory.cache_bytes), "SRAM cache"]] : [], [bytes(memory.file_bytes), "flash"]]) {
    const box = add(byId("figures"), "div");
    add(box, "b", {}, value);
    box.append(name);
  }
  for (const line of report.verdict) add(byId("verdict"), "li", {}, line);
  for (const [kind, list] of [["Hazard", report.hazards], ["Warning", report.warnings]])
    if (list.length)
      add(byId("verdict"), "li", {class: "finding"}, `${kind} 1 of ${list.length}: ${list[0].message}.`);
  report.bounds.forEach((bound, i) => {
    if (!bound.cycles) return;
    add(byId("bounds"), "div", {style: `flex:${bound.cycles};background:${COLOURS[i]}`, title: bound.name});
    const item = add(byId("legend"), "span");
    swatch(item, COLOURS[i]);
    item.append(`${bound.name} ${percent(100 * bound.cycles / report.cycles)}`);
  });
  for (const [name, value] of Object.entries(report.pmu)) {
    const line = add(byId("counters"), "div");
    add(line, "span", {}, name);
    add(line, "span", {}, count(value));
  }
}

function timeAxis(svg, y) {
  draw(svg, "text", {x: 0, y: y + 16}, "cycles");
  for (const cycles of ticks(report.cycles)) {
    const x = LEFT + page.columns * cycles / Math.max(report.cycles, 1);
    draw(svg, "line", {x1: x, x2: x, y1: y, y2: y + 4, class: "line"});
    draw(svg, "text", {x, y: y + 16, "text-anchor": "middle"}, short(cycles));
  }
}

function showTimeline() {
  const pitch = 36, height = 30, laneColours = [0, 1, 2, 4, 6].map(i => COLOURS[i]);
  const svg = canvas("timeline", LEFT + page.columns + RIGHT, pitch * (page.lanes.length + 1) + 16);
  draw(svg, "text", {x: 0, y: 19}, "operators");
  for (const [start, end, layer] of page.spans) {
    const row = report.operators[layer], width = end - start;
    hint(draw(svg, "rect", {x: LEFT + start, y: 0, width: width > 2 ? width - 1 : width, height, fill: colourOf(row)}),
      `${label(row)}: ${count(row.cycles)} cycles, ${row.bound}`);
    if (width > 10 + 7 * String(row.operator).length)
      draw(svg, "text", {x: LEFT + start + 4, y: 19, style: "fill:#fff;pointer-events:none"}, row.operator);
  }
  page.lanes.forEach((lane, i) => {
    const top = pitch * (i + 1), base = top + height;
    const outline = lane.utilisation.map(percent => `V${(base - height * percent / 100).toFixed(1)}h1`).join("");
    draw(svg, "text", {x: 0, y: top + 19}, lane.name);
    draw(svg, "rect", {x: LEFT, y: top, width: page.columns, height, class: "panel"});
    draw(svg, "path", {d: `M${LEFT} ${base}${outline}V${base}z`, fill: laneColours[i]});
  });
  timeAxis(svg, pitch * (page.lanes.length + 1) - 4);
}

function showMap(map) {
  const top = 8, svg = canvas("maps", LEFT + page.columns + RIGHT, top + page.rows + 24);
  draw(svg, "rect", {x: LEFT, y: top, width: page.columns, height: page.rows, class: "panel"});
  draw(svg, "text", {x: 0, y: top + 10}, map.name);
  for (const offset of byteTicks(map.bytes))
    draw(svg, "text", {x: LEFT - 6, y: top + 4 + page.rows * (1 - offset / map.bytes), "text-anchor": "end"},
      bytes(offset));
  const blocks = draw(svg, "g", {"shape-rendering": "crispEdges"});
  for (const [x, y, width, height, index] of map.rectangles) {
    const content = page.contents[index];
    const colour = content.weights ? "#9aa3b1" : `hsl(${(content.layer * 137.5 + 350) % 360} 52% 58%)`;
    hint(draw(blocks, "rect", {x: LEFT + x, y: top + page.rows - y - height, width, height, fill: colour}), content.name);
  }
  timeAxis(svg, top + page.rows + 2);
}

// An axis has its ends, its ticks, a format and a title, and may be logarithmic.
function chart(id, across, up) {
  const width = 560, height = 340, left = 62, right = 28, top = 12, bottom = 42, svg = canvas(id, width, height);
  const share = (axis, value) => {
    const warp = axis.log ? Math.log : Number;
    return (warp(value) - warp(axis.from)) / (warp(axis.to) - warp(axis.from));
  };
  const x = value => left + (width - left - right) * share(across, value);
  const y = value => height - bottom - (height - top - bottom) * share(up, value);
  for (const value of across.ticks) {
    draw(svg, "line", {x1: x(value), x2: x(value), y1: top, y2: height - bottom, class: "rule"});
    draw(svg, "text", {x: x(value), y: height - bottom + 16, "text-anchor": "middle"}, across.format(value));
  }
  for (const value of up.ticks) {
    draw(svg, "line", {x1: left, x2: width - right, y1: y(value), y2: y(value), class: "rule"});
    draw(svg, "text", {x: left - 6, y: y(value) + 4, "text-anchor": "end"}, up.format(value));
  }
  draw(svg, "text", {x: (left + width - right) / 2, y: height - 6, "text-anchor": "middle"}, across.title);
  draw(svg, "text", {transform: `translate(12 ${(top + height - bottom) / 2}) rotate(-90)`, "text-anchor": "middle"},
    up.title);
  return {svg, x, y};
}

function logAxis(values, title) {
  const low = Math.floor(Math.log10(values.reduce((a, b) => Math.min(a, b))));
  const high = Math.floor(Math.log10(values.reduce((a, b) => Math.max(a, b)))) + 1;
  const powers = Array.from({length: high - low + 1}, (_, i) => 10 ** (low + i));
  return {log: true, from: powers[0], to: powers.at(-1), ticks: powers, format: short, title};
}

function showRoofline() {
  const bytesRead = row => row.axi0_bytes + row.axi1_bytes - row.axi0_write_bytes - row.axi1_write_bytes;
  const points = report.operators.filter(row => row.macs > 0 && row.cycles > 0).map(row =>
    ({row, intensity: row.macs / Math.max(bytesRead(row), 1), speed: row.mac_use / 100 * page.peak_macs}));
  const peak = page.peak_macs, ridges = page.ports.map(port => peak / port.bytes_per_cycle);
  const across = logAxis([1, ...ridges, ...points.map(point => point.intensity)], "MACs for each byte read");
  const up = logAxis([1, peak, ...points.map(point => point.speed)], "MACs a cycle");
  const {svg, x, y} = chart("roofline", across, up);
  page.ports.forEach((port, i) => {
    const rate = port.bytes_per_cycle, start = Math.max(across.from, up.from / rate), colour = COLOURS[4 + 2 * i];
    draw(svg, "path", {d: `M${x(start)} ${y(start * rate)}L${x(ridges[i])} ${y(peak)}`, class: "line",
      style: "stroke:" + colour});
    draw(svg, "text", {x: x(across.to) - 6, y: y(up.from) - 24 + 16 * i, "text-anchor": "end", style: "fill:" + colour},
      `${port.name}: ${short(rate)} B a cycle`);
  });
  draw(svg, "path", {d: `M${x(Math.min(...ridges))} ${y(peak)}H${x(across.to)}`, class: "line"});
  draw(svg, "text", {x: x(across.to) - 6, y: y(peak) - 6, "text-anchor": "end"}, `${peak} MACs a cycle`);
  for (const {row, intensity, speed} of points)
    hint(draw(svg, "circle", {cx: x(intensity), cy: y(speed), r: 3 + 1.2 * Math.sqrt(row.share), fill: colourOf(row),
      "fill-opacity": 0.7}), `${label(row)}: ${short(speed)} MACs a cycle, ${row.bound}`);
}

function showCurve() {
  const points = report.sram_curve;
  byId("curve-note").textContent = points ? "The network compiled at several SRAM budgets. The ring is this profile."
    : "This file is compiled already. Profile its source network to see what other budgets would give.";
  if (!points) return;
  const own = {sram_bytes: report.memory.cache_bytes || report.memory.arena_bytes, cycles: report.cycles};
  const most = key => 1.1 * Math.max(1, own[key], ...points.map(point => point[key]));
  const {svg, x, y} = chart("curve",
    {from: 0, to: most("sram_bytes"), ticks: byteTicks(most("sram_bytes")), format: bytes, title: "SRAM"},
    {from: 0, to: most("cycles"), ticks: ticks(most("cycles")), format: short, title: "cycles"});
  draw(svg, "polyline", {points: points.map(point => `${x(point.sram_bytes)},${y(point.cycles)}`).join(" "), class: "line"});
  draw(svg, "circle", {cx: x(own.sram_bytes), cy: y(own.cycles), r: 9, class: "line"});
  for (const point of points)
    hint(draw(svg, "circle", {cx: x(point.sram_bytes), cy: y(point.cycles), r: 4.5, fill: COLOURS[0]}),
      `${count(point.sram_bytes)} bytes: ${count(point.cycles)} cycles`);
}

function showTable() {
  const columns = [["#", "operator", String], ["Operator", "kind"], ["Name", "name"], ["Cycles", "cycles", count],
    ["Share", "share", percent], ["MAC use", "mac_use", percent], ["AXI0", "axi0_bytes", bytes],
    ["AXI1", "axi1_bytes", bytes], ["Live SRAM", "live_sram_bytes", bytes], ["Bound by", "bound"]];
  const table = byId("operators"), head = add(add(table, "thead"), "tr"), body = add(table, "tbody");
  const addRow = (parent, row) => {
    const line = add(parent, "tr");
    for (const [, key, format] of columns) {
      const cell = add(line, "td", format ? {} : {class: "text", title: row[key] ?? ""});
      if (key === "bound" && row.cycles) swatch(cell, colourOf(row));
      cell.append(row[key] === null ? "" : (format ?? String)(row[key]));
    }
    return {row, line};
  };
  const lines = report.operators.map(row => addRow(body, row));
  addRow(add(table, "tfoot"), report.total);
  for (const [title, key, format] of columns) {
    const heading = add(head, "th", {tabindex: 0, ...format ? {} : {class: "text"}}, title);
    heading.onclick = () => {
      const before = heading.getAttribute("aria-sort");
      const down = before ? before === "ascending" : format && key !== "operator";
      for (const other of head.children) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", down ? "descending" : "ascending");
      const compare = format ? (a, b) => (a ?? -1) - (b ?? -1) : (a, b) => (a ?? "").localeCompare(b ?? "");
      lines.sort((a, b) => (down ? -1 : 1) * compare(a.row[key], b.row[key]));
      for (const {line} of lines) body.appendChild(line);
    };
    heading.onkeydown = event => event.key === "Enter" && heading.click();
  }
}

showSummary();
showTimeline();
page.maps.forEach(showMap);
showRoofline();
showCurve();
showTable();
