// What is being edited, and how to undo it. Points are fractions of the picture.

const MAX_UNDO = 200;

export const ALWAYS_IN_FORCE = ["privacy", "display"];

export class Drawing {
  shapes = []; // Each has a name, a role (which may be "line") and points.
  draft = null; // The shape that is being drawn.
  saved = null; // The tables that the file holds.
  #history = [];

  /** Start from the file's tables. Each shape remembers the name that it has there. */
  load(tables) {
    const shape = ([name, { role = "line", polygon, points, silences, armed }]) => ({
      name,
      was: name,
      role,
      points: structuredClone(polygon ?? points),
      silences: silences ?? ["person_down"],
      armed: armed?.join("; ") ?? "",
    });
    this.shapes = [...Object.entries(tables.zones), ...Object.entries(tables.lines)].map(shape);
    [this.saved, this.draft, this.#history] = [tables, null, []];
    this.clean = JSON.stringify(this.tables());
  }

  get isChanged() {
    return Boolean(this.draft?.points.length) || JSON.stringify(this.tables()) !== this.clean;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  /** Call it before each change. */
  checkpoint() {
    this.#history = [...this.#history.slice(-MAX_UNDO), this.snapshot()];
  }

  undo() {
    if (this.canUndo) this.restore(this.#history.pop());
  }

  snapshot() {
    return structuredClone({ shapes: this.shapes, draft: this.draft });
  }

  restore({ shapes, draft }) {
    Object.assign(this, { shapes, draft });
  }

  begin(role) {
    const stem = role === "line" ? "line" : "zone";
    let number = 1;
    while (this.shapes.some(({ name }) => name === stem + number)) number += 1;
    this.draft = { name: stem + number, role, points: [], silences: ["person_down"], armed: "" };
  }

  get canFinish() {
    return this.draft?.points.length >= (this.draft?.role === "line" ? 2 : 3);
  }

  finish() {
    this.shapes.push(this.draft);
    this.draft = null;
  }

  /** As the configuration has them. */
  tables() {
    return this.#grouped((shape) => {
      const { role, points, silences } = shape;
      const armed = shape.armed.split(";").map((each) => each.trim()).filter(Boolean);
      const table = {
        ...(role === "line" ? { points } : { role, polygon: points }),
        ...(role === "ignore" && { silences }),
        ...(armed.length && !ALWAYS_IN_FORCE.includes(role) && { armed }),
      };
      return [[nameOf(shape), table]];
    });
  }

  renames() {
    return this.#grouped((shape) => (shape.was === undefined ? [] : [[shape.was, nameOf(shape)]]));
  }

  /** Why it cannot be saved, if so. */
  obstacle() {
    if (this.draft?.points.length) return "finish or cancel the outline first.";
    const names = Object.values(this.tables()).flatMap(Object.keys);
    if (names.length < this.shapes.length || names.includes("")) return "each needs its own name.";
  }

  #grouped(entriesOf) {
    const group = (isLine) => this.shapes.filter(({ role }) => (role === "line") === isLine);
    const [zones, lines] = [false, true].map((is) => Object.fromEntries(group(is).flatMap(entriesOf)));
    return { zones, lines };
  }
}

const nameOf = ({ name, was }) => (name === was ? name : name.trim());
