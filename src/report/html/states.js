"use strict";
// State diagrams. The locations stand on an ellipse, and each edge bends to its left so that two never coincide.

function add(parent, tag, attributes = {}, text = "") {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const child = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

function drawStates(figure) {
  const { titles, states, initial, edges } = JSON.parse(figure.firstElementChild.textContent);
  const LETTER = 7.3, HALF_HEIGHT = 13, BEND = 24;
  add(figure, "figcaption", {}, titles.join(", "));
  const widest = Math.max(...states.map((name) => name.length)) * LETTER + 20;
  const ry = 50 + 13 * states.length, rx = ry + widest + 20;
  const [width, height] = [2 * rx + widest + 90, 2 * ry + 70];
  const svg = add(figure, "svg", { width, height, viewBox: `${-width / 2} ${-height / 2} ${width} ${height}`, role: "img" });
  const nodes = states.map((name, at) => {
    const angle = Math.PI * (1 + (2 * at) / states.length);
    return { x: rx * Math.cos(angle), y: ry * Math.sin(angle), half: (name.length * LETTER) / 2 + 10 };
  });
  const border = (node, towards) => {
    const [dx, dy] = [towards.x - node.x, towards.y - node.y];
    const scale = 1 / Math.max(Math.abs(dx) / (node.half + 2), Math.abs(dy) / (HALF_HEIGHT + 2));
    return { x: node.x + dx * scale, y: node.y + dy * scale };
  };
  const labels = edges.map(([from, to, label]) => {
    const [a, b] = [nodes[from], nodes[to]];
    const length = Math.hypot(b.x - a.x, b.y - a.y);
    const bend = { x: (a.x + b.x) / 2 + (BEND * (b.y - a.y)) / length, y: (a.y + b.y) / 2 - (BEND * (b.x - a.x)) / length };
    const [start, end] = [border(a, bend), border(b, bend)];
    add(svg, "path", { class: "edge", d: `M${start.x} ${start.y}Q${bend.x} ${bend.y} ${end.x} ${end.y}` });
    const degrees = (Math.atan2(end.y - bend.y, end.x - bend.x) * 180) / Math.PI;
    add(svg, "path", { d: "M0 0l-9 -4v8z", fill: "#66707f", transform: `translate(${end.x} ${end.y}) rotate(${degrees})` });
    // Nearer to the start than to the end, so that the labels of opposite edges keep apart.
    const along = (axis) => 0.36 * start[axis] + 0.48 * bend[axis] + 0.16 * end[axis];
    return { label, x: along("x"), y: along("y") };
  });
  nodes.forEach(({ x, y, half }, at) => {
    const box = { x: x - half, y: y - HALF_HEIGHT, width: 2 * half, height: 2 * HALF_HEIGHT, rx: HALF_HEIGHT };
    const shape = add(svg, "rect", { ...box, class: initial.includes(at) ? "initial" : "" });
    if (initial.includes(at)) add(shape, "title", {}, "initial");
    add(svg, "text", { x, y }, states[at]);
  });
  for (const { label, x, y } of labels) {
    add(add(svg, "text", { class: "label", x, y }, label.length > 28 ? label.slice(0, 27) + "…" : label), "title", {}, label);
  }
}

document.querySelectorAll("figure.states").forEach(drawStates);
