// Timing diagrams. Only the lanes and the changes in view are drawn, so the length of a trace does not matter.

const LANE = 24, AXIS = 24, FONT = '12px ui-monospace, "DejaVu Sans Mono", monospace';
const INK = "#1d2430", FAINT = "#66707f", RULE = "#e6eaef", WAVE = "#1f63b8", FREE = "#b9c0ca";

// How many of the first `count` positions pass `test`, which those at the front do.
function leading(count, test) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) low = middle + 1; else high = middle;
  }
  return low;
}

class Timing {
  constructor(figure) {
    Object.assign(this, JSON.parse(figure.firstElementChild.textContent));
    this.count = this.steps.length;
    this.stretches = new Map(this.stretches);
    this.cursor = this.failure ?? this.count - 1;
    for (const lane of this.lanes) lane.isTruth = lane.changes.every(([, value]) => value === "TRUE" || value === "FALSE");
    this.addTools(add(figure, "div", { class: "tools" }));
    this.scroller = add(figure, "div", { class: "lanes" });
    this.height = AXIS + LANE * this.lanes.length + 4;
    const sheet = add(this.scroller, "div", { style: `height: ${this.height}px` });
    this.canvas = add(sheet, "canvas", { tabindex: 0, role: "img", "aria-label": "timing diagram" });
    this.listen();
    this.layOut(Boolean(this.time));
    if (this.count > 200) this.show(this.cursor, 60);
    new ResizeObserver(() => this.draw()).observe(this.scroller);
  }

  addTools(tools) {
    const button = (text, title, act) => add(tools, "button", { title }, text).addEventListener("click", act);
    button("+", "Zoom in (Ctrl and the wheel)", () => this.zoom(0.5, this.edges[this.cursor]));
    button("−", "Zoom out", () => this.zoom(2, this.edges[this.cursor]));
    button("all", "Show the whole trace", () => this.view(0, Infinity));
    const jump = add(tools, "input", { type: "number", min: 0, placeholder: "go to step", "aria-label": "go to step" });
    jump.addEventListener("change", () => this.show(leading(this.count, (at) => this.steps[at] <= jump.value) - 1, 40));
    if (this.time) {
      const axis = add(tools, "select", { "aria-label": "axis" });
      for (const name of [this.time.name, "steps"]) add(axis, "option", {}, `axis: ${name}`);
      axis.addEventListener("change", () => this.layOut(axis.selectedIndex === 0));
    }
    this.status = add(tools, "output");
  }

  listen() {
    const under = (event) => this.from + (event.offsetX - this.margin) / this.scale;
    this.canvas.addEventListener("pointermove", (event) => {
      if (event.buttons) return this.view(this.from - event.movementX / this.scale, this.span);
      if (event.offsetX > this.margin) this.cursor = this.positionAt(under(event));
      this.draw();
    });
    this.canvas.addEventListener("wheel", (event) => {
      if (event.ctrlKey) this.zoom(Math.exp(event.deltaY / 300), under(event));
      else if (event.deltaX) this.view(this.from + event.deltaX / this.scale, this.span);
      else return;
      event.preventDefault();
    }, { passive: false });
    this.canvas.addEventListener("keydown", (event) => {
      const move = { ArrowLeft: -1, ArrowRight: 1, Home: -this.count, End: this.count }[event.key];
      if (!move) return;
      event.preventDefault();
      this.show(this.cursor + move);
    });
    this.scroller.addEventListener("scroll", () => this.draw());
  }

  // A step that takes no time still gets a width, and a stretch gets room for what it says.
  layOut(timed) {
    const times = timed ? this.time.times : null;
    const unit = timed ? (2 * this.count) / (times[this.count - 1] - times[0] || 1) : 0;
    this.timed = timed;
    this.edges = [0];
    for (let at = 1; at <= this.count; at++) {
      const width = timed && at < this.count ? 1 + unit * (times[at] - times[at - 1]) : this.stretches.has(at) ? 4 : 1;
      this.edges.push(this.edges[at - 1] + width);
    }
    this.view(0, Infinity);
  }

  positionAt(place) {
    return Math.max(0, leading(this.count, (at) => this.edges[at] <= place) - 1);
  }

  view(from, span) {
    const whole = this.edges[this.count];
    this.span = Math.min(whole, Math.max(2, span));
    this.from = Math.max(0, Math.min(whole - this.span, from));
    this.draw();
  }

  zoom(factor, around) {
    this.view(around - (around - this.from) * factor, this.span * factor);
  }

  show(position, span = this.span) {
    this.cursor = Math.max(0, Math.min(this.count - 1, position));
    const place = this.edges[this.cursor];
    const inView = span === this.span && place >= this.from && place + 1 <= this.from + span;
    this.view(inView ? this.from : place - span / 2, span);
  }

  x(position) {
    return Math.max(this.margin - 9, Math.min(this.width + 9, this.margin + (this.edges[position] - this.from) * this.scale));
  }

  label(position) {
    return String(this.timed ? Number(this.time.times[position].toPrecision(8)) : this.steps[position]);
  }

  changeAt(lane, position) {
    return leading(lane.changes.length, (at) => lane.changes[at][0] <= position) - 1;
  }

  // Cuts the text to the room that there is.
  write(text, x, y, room, colour) {
    const letters = Math.floor(room / this.letter);
    if (letters < Math.min(text.length, 3)) return;
    this.pen.fillStyle = colour;
    this.pen.fillText(text.length > letters ? text.slice(0, letters - 1) + "…" : text, x, y);
  }

  draw() {
    const [width, height, ratio] = [this.scroller.clientWidth, this.scroller.clientHeight, devicePixelRatio];
    Object.assign(this.canvas, { width: width * ratio, height: height * ratio, style: `width: ${width}px` });
    const pen = (this.pen = this.canvas.getContext("2d"));
    pen.scale(ratio, ratio);
    Object.assign(pen, { font: FONT, textBaseline: "middle", lineWidth: 1.25 });
    this.letter = pen.measureText("0").width;
    const names = Math.min(width / 4, this.letter * this.lanes.reduce((most, lane) => Math.max(most, lane.name.length), 6)) + 16;
    Object.assign(this, { width, margin: names + 11 * this.letter });
    this.scale = (width - this.margin - 4) / this.span;
    const [first, last] = [this.positionAt(this.from), this.positionAt(this.from + this.span)];
    const band = (from, to, colour) => {
      pen.fillStyle = colour;
      pen.fillRect(this.x(from), 0, Math.max(2, this.x(to) - this.x(from)), height);
    };
    if (this.loop_start !== null) band(this.loop_start, this.count - 1, "#fdf6e3");
    for (const end of this.stretches.keys()) band(end - 1, end, "#eef0f3");
    band(this.cursor, this.cursor + 1, "#e3eefb");
    if (this.failure !== null) band(this.failure, this.failure + 1, "#fde0de");
    const ticks = this.ticks(first, last);
    pen.fillStyle = RULE;
    ticks.forEach((at) => pen.fillRect(this.x(at), 0, 1, height));
    const top = (at) => AXIS + LANE * at - this.scroller.scrollTop;
    const lanes = this.lanes.map((lane, at) => [lane, top(at)]).filter(([, y]) => y > 0 && y < height);
    lanes.forEach(([lane, y]) => this.drawLane(lane, y, first, last));
    pen.clearRect(0, 0, this.margin - 1, height);
    for (const [lane, y] of lanes) {
      const [, value, isFree] = lane.changes[this.changeAt(lane, this.cursor)];
      this.write(lane.name, 8, y + LANE / 2, names - 12, lane.is_module ? FAINT : INK);
      this.write(isFree ? "any" : value, names, y + LANE / 2, this.margin - names - 4, isFree ? FAINT : WAVE);
    }
    pen.clearRect(0, 0, width, AXIS);
    this.write(this.timed ? this.time.name : "step", 8, AXIS / 2, this.margin - 12, FAINT);
    for (const at of ticks) this.write(this.label(at), this.x(at) + 2, AXIS / 2, width - this.x(at), FAINT);
    this.describe();
  }

  ticks(first, last) {
    const ticks = [];
    let free = this.margin - 0.5;
    for (let at = first; at <= last; at++) {
      if (this.x(at) < free || (at > 0 && this.timed && this.time.times[at] === this.time.times[at - 1])) continue;
      ticks.push(at);
      free = this.x(at) + this.letter * this.label(at).length + 10;
    }
    return ticks;
  }

  drawLane(lane, y, first, last) {
    const { pen } = this, { changes } = lane, [high, low, middle] = [y + 4.5, y + LANE - 3.5, y + LANE / 2 + 0.5];
    const [firm, free, filled] = [new Path2D(), new Path2D(), new Path2D()];
    const texts = [];
    for (let at = this.changeAt(lane, first); at < changes.length && changes[at][0] <= last; at++) {
      const [start, value, isFree] = changes[at];
      const end = changes[at + 1]?.[0] ?? this.count;
      const [left, right, path] = [this.x(start), this.x(end), isFree ? free : firm];
      if (right - left < 2) {
        // Too many changes for one pixel: go on at the first that starts in another.
        filled.rect(left, high, 2, low - high);
        path.rect(left, high, 1, low - high);
        at = Math.max(at, this.changeAt(lane, this.positionAt(this.from + (left + 2 - this.margin) / this.scale)) - 1);
      } else if (lane.isTruth) {
        const level = value === "TRUE" ? high : low;
        path.moveTo(left, at > 0 && changes[at - 1][1] !== value ? high + low - level : level);
        path.lineTo(left, level);
        path.lineTo(right, level);
        if (value === "TRUE" && !isFree) filled.rect(left, high, right - left, low - high);
      } else if (value !== "") {
        const slope = Math.min(3, (right - left) / 2);
        path.moveTo(left, middle);
        for (const corner of [[left + slope, high], [right - slope, high], [right, middle], [right - slope, low], [left + slope, low]]) path.lineTo(...corner);
        path.closePath();
        const drifts = !lane.is_module && this.stretches.has(end) && this.stretches.get(end).includes("`" + lane.name + "`");
        texts.push([drifts ? `${value} … ${changes[at + 1]?.[1] ?? value}` : value, Math.max(left, this.margin), right, isFree]);
      }
    }
    pen.fillStyle = "#1f63b81f";
    pen.fill(filled);
    for (const [path, colour] of [[free, FREE], [firm, lane.is_module ? FAINT : WAVE]]) {
      pen.strokeStyle = colour;
      pen.stroke(path);
    }
    for (const [text, left, right, isFree] of texts) this.write(text, left + 4, middle, right - left - 5, isFree ? FREE : INK);
  }

  describe() {
    const parts = [`step ${this.steps[this.cursor]} of ${this.steps[this.count - 1]}`];
    if (this.time) parts.push(`${this.time.name} = ${Number(this.time.times[this.cursor].toPrecision(8))}`);
    if (this.stretches.has(this.cursor + 1)) parts.push(this.stretches.get(this.cursor + 1).replaceAll("`", ""));
    if (this.cursor === this.failure) parts.push("it fails here");
    if (this.loop_start !== null) parts.push(`the steps from ${this.steps[this.loop_start]} on repeat for ever`);
    if (this.lanes.some((lane) => lane.changes.some((change) => change[2]))) parts.push("grey inputs do not matter");
    this.status.textContent = parts.join(" · ");
  }
}

for (const figure of document.querySelectorAll("figure.timing")) figure.diagram = new Timing(figure);
