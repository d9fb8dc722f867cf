// The picture, with outlines and handles over it.
// Corners are placed by `click`, which a browser does not send after a swipe or a pinch.

import { byId } from "./common.js";

const SNAP = 0.01; // A corner this near an edge of the picture snaps to it.
const ARROW_PX = 30;
const [canvas, handles, stage] = ["canvas", "handles", "stage"].map(byId);

export class Stage {
  selected = null; // A shape, and perhaps the index of one of its corners.
  #dragged = null;

  /** `onChange` is called after each change of the drawing or of the selection. */
  constructor(drawing, colours, onChange) {
    Object.assign(this, { drawing, colours, onChange });
    stage.onpointermove = (event) => this.#drag(event);
    stage.onpointerup = stage.onpointercancel = () => this.#drop();
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  get canRemove() {
    const { shape, index } = this.selected ?? {};
    return index !== undefined && (shape === this.drawing.draft || shape.points.length > 3);
  }

  removeCorner() {
    if (!this.canRemove) return;
    const { shape, index } = this.selected;
    this.#change({ shape }, () => shape.points.splice(index, 1));
  }

  finish() {
    if (this.drawing.canFinish) this.#change({ shape: this.drawing.draft }, () => this.drawing.finish());
  }

  draw() {
    const { shapes, draft } = this.drawing;
    if (![...shapes, draft].includes(this.selected?.shape)) this.selected = null;
    canvas.replaceChildren();
    handles.replaceChildren();
    stage.classList.toggle("drafting", Boolean(draft));
    svg("rect", canvas, { width: "100%", height: "100%" }).onclick = (event) => this.#place(event);
    for (const shape of draft ? [...shapes, draft] : shapes) this.#drawShape(shape);
  }

  #drawShape(shape) {
    const { width, height } = canvas.getBoundingClientRect();
    const corners = shape.points.map(([x, y]) => [x * width, y * height]);
    const isDraft = shape === this.drawing.draft;
    const isClosed = !isDraft && shape.role !== "line";
    const colour = isDraft ? "white" : `rgb(${this.colours[shape.role]})`;
    const group = svg("g", canvas, { class: shape === this.selected?.shape ? "selected" : "" });
    group.style.color = colour;
    svg(isClosed ? "polygon" : "polyline", group, { points: corners.join(" ") });
    const handle = (kind, [x, y], label) => {
      const button = Object.assign(document.createElement("button"), { tabIndex: -1 });
      button.className = `${kind} ${isDraft ? "draft" : ""}`;
      button.ariaLabel = label;
      Object.assign(button.style, { left: `${x}px`, top: `${y}px`, color: colour });
      return handles.appendChild(button);
    };
    corners.forEach((corner, index) => {
      const button = handle("corner", corner, `Corner ${index + 1} of ${shape.name}`);
      this.#wireCorner(button, shape, index);
      if (!isClosed) return;
      const next = corners[(index + 1) % corners.length];
      const edge = svg("polyline", group, { class: "edge", points: `${corner} ${next}` });
      edge.onclick = (event) => this.#insert(shape, index + 1, event);
      const middle = handle("middle", halfway(corner, next), `New corner of ${shape.name}`);
      middle.onpointerdown = (event) => {
        if (event.button !== 0) return;
        this.#insert(shape, index + 1, event);
        this.#grab(event, true);
      };
    });
    if (isDraft) return;
    const spot = shape.role === "line" ? drawArrow(group, ...corners) : centre(corners);
    const [x, y] = [clamp(spot[0], 40, width - 40), clamp(spot[1], 16, height - 8)];
    const label = svg("text", group, { x, y });
    label.textContent = shape.role === "line" ? `${shape.name}: in` : shape.name;
    label.onclick = () => this.#select({ shape });
  }

  #wireCorner(button, shape, index) {
    const { selected, drawing } = this;
    button.classList.toggle("selected", selected?.shape === shape && selected.index === index);
    button.oncontextmenu = (event) => {
      event.preventDefault();
      if (event.pointerType === "touch") return; // A long press is the start of a drag.
      this.selected = { shape, index };
      this.removeCorner();
    };
    if (shape === drawing.draft && index === 0 && drawing.canFinish) {
      button.classList.add("closing");
      button.onclick = () => this.finish();
    } else {
      button.onpointerdown = (event) => {
        if (event.button !== 0) return;
        this.#select({ shape, index });
        this.#grab(event, false);
      };
    }
  }

  #place(event) {
    const { drawing } = this;
    if (event.detail > 1 && !drawing.draft) return; // The rest of a double click that ended one.
    this.#change(null, () => {
      if (!drawing.draft) drawing.begin("authorised");
      const shape = drawing.draft;
      this.selected = { shape, index: shape.points.push(pointAt(event)) - 1 };
      if (shape.role === "line" && drawing.canFinish) drawing.finish();
    });
  }

  #insert(shape, index, event) {
    this.#change({ shape, index }, () => shape.points.splice(index, 0, pointAt(event)));
  }

  #grab(event, hasCheckpoint) {
    stage.setPointerCapture(event.pointerId); // The handle itself is replaced as it moves.
    const from = [event.clientX, event.clientY];
    this.#dragged = { ...this.selected, pointer: event.pointerId, from, hasCheckpoint };
  }

  #drag(event) {
    const dragged = this.#dragged;
    if (dragged?.pointer !== event.pointerId) return;
    const [x, y] = dragged.from;
    dragged.hasMoved ||= Math.hypot(event.clientX - x, event.clientY - y) > 3;
    if (!dragged.hasMoved) return;
    if (!dragged.hasCheckpoint) this.drawing.checkpoint();
    dragged.hasCheckpoint = true;
    dragged.shape.points[dragged.index] = pointAt(event);
    this.draw();
  }

  #drop() {
    if (this.#dragged?.hasMoved) this.onChange();
    this.#dragged = null;
  }

  #select(selection) {
    this.selected = selection;
    this.onChange();
  }

  #change(selection, edit) {
    this.drawing.checkpoint();
    this.selected = selection;
    edit();
    this.onChange();
  }
}

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const halfway = (...ends) => centre(ends);

function centre(points) {
  return [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
}

function pointAt(event) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const snap = (v) => (v < SNAP ? 0 : v > 1 - SNAP ? 1 : Math.round(v * 1000) / 1000);
  return [snap((event.clientX - left) / width), snap((event.clientY - top) / height)];
}

function svg(tag, parent, attributes) {
  const node = document.createElementNS(canvas.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return parent.appendChild(node);
}

/** An arrow from the line's middle to its "in" side. Returns a place for its label. */
function drawArrow(group, start, end) {
  const [x, y] = halfway(start, end);
  const turn = Math.atan2(end[1] - start[1], end[0] - start[0]) - Math.PI / 2;
  const points = `0,0 ${ARROW_PX},0 ${ARROW_PX - 9},-7 ${ARROW_PX},0 ${ARROW_PX - 9},7`;
  const transform = `translate(${x} ${y}) rotate(${(turn * 180) / Math.PI})`;
  svg("polyline", group, { points, transform });
  return [x + ARROW_PX * Math.cos(turn), y + (ARROW_PX + 14) * Math.sin(turn) - 12 * Math.abs(Math.cos(turn))];
}
