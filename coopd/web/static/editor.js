// The editor's cards, buttons and status, and its talk with the box.

import { byId, call, fromTemplate, ofSource, show, words } from "./common.js";
import { ALWAYS_IN_FORCE, Drawing } from "./drawing.js";
import { Stage } from "./stage.js";

const ROLES = {
  authorised: "Time outside all such zones gives out_of_zone.",
  checkpoint: "Faces are judged only for people who stand here.",
  ignore: "Silences the kinds of event that are ticked.",
  privacy: "Blanked before any model sees the picture.",
  display: "Where the garments plugin looks.",
};
const HINTS = {
  idle: "Drag a corner to move it, or the middle of an edge to add one. People are placed by their feet.",
  zone: "Place the corners, then choose the first one again, or Finish.",
  line: "Place its two ends. Drawn top to bottom, it counts left to right as in.",
};

const drawing = new Drawing();
let source, kinds, stage;
let isSaving = false;
let outcome = null; // What the last save came to, and what was drawn at the time.

const drawn = () => JSON.stringify(drawing.snapshot());
const storageKey = () => `unsaved ${source}`;

function conclude(text, failed) {
  outcome = { text, failed, drawn: drawn() };
  showStatus();
}

/** The status is worked out afresh, so that it never outlasts what it says. */
function showStatus() {
  const usual = { text: drawing.isChanged ? "Not saved yet." : "" };
  const { text, failed } = isSaving ? { text: "Saving…" } : outcome?.drawn === drawn() ? outcome : usual;
  byId("message").textContent = text;
  byId("message").className = failed ? "failed" : "";
  byId("save").disabled = !drawing.isChanged;
  byId("undo").disabled = !drawing.canUndo;
  byId("editor").inert = isSaving;
  const work = JSON.stringify({ saved: drawing.saved, ...drawing.snapshot() });
  if (drawing.isChanged) localStorage.setItem(storageKey(), work);
  else localStorage.removeItem(storageKey());
}

function change(edit) {
  drawing.checkpoint();
  edit();
  render();
}

function tickBox(shape, kind) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", value: kind });
  box.checked = shape.silences.includes(kind);
  const others = shape.silences.filter((each) => each !== kind);
  box.onchange = () => change(() => (shape.silences = box.checked ? [...others, kind] : others));
  const label = document.createElement("label");
  label.append(box, words(kind));
  return label;
}

function cardOf(shape) {
  const card = Object.assign(fromTemplate("row"), { shape });
  const part = (selector) => card.querySelector(selector);
  const { name, role, armed, flip, delete: remove } = card.elements;
  const isLine = shape.role === "line";
  card.style.borderLeftColor = `rgb(${stage.colours[shape.role]})`;
  part("small").textContent = ROLES[shape.role] ?? "Counts the people who cross it.";
  [part(".role").hidden, flip.hidden] = [isLine, !isLine];
  part(".armed").hidden = ALWAYS_IN_FORCE.includes(shape.role);
  part(".silences").hidden = shape.role !== "ignore";
  part(".silences").append(...[...new Set([...kinds, ...shape.silences])].map((k) => tickBox(shape, k)));
  role.append(...Object.keys(ROLES).map((each) => new Option(each)));
  role.value = shape.role;
  role.onchange = () => change(() => (shape.role = role.value));
  for (const field of [name, armed]) {
    let isTyping = false; // One undo takes back all that was typed.
    field.value = shape[field.name];
    field.onblur = () => (isTyping = false);
    field.oninput = () => {
      if (!isTyping) drawing.checkpoint();
      [isTyping, shape[field.name]] = [true, field.value];
      renderStage();
    };
  }
  flip.onclick = () => change(() => shape.points.reverse());
  remove.onclick = (click) => {
    // The second half of a double click lands on the card that has moved up.
    if (click.detail <= 1) change(() => drawing.shapes.splice(drawing.shapes.indexOf(shape), 1));
  };
  card.addEventListener("focusin", () => {
    stage.selected = { shape };
    renderStage();
  });
  return card;
}

function renderStage() {
  stage.draw();
  const { draft } = drawing;
  for (const card of byId("list").children) {
    card.classList.toggle("selected", card.shape === stage.selected?.shape);
  }
  byId("new-zone").hidden = byId("new-line").hidden = Boolean(draft);
  byId("finish").hidden = byId("cancel").hidden = !draft;
  byId("finish").disabled = !drawing.canFinish;
  byId("remove").disabled = !stage.canRemove;
  byId("hint").textContent = HINTS[draft ? (draft.role === "line" ? "line" : "zone") : "idle"];
  showStatus();
}

function render() {
  byId("list").replaceChildren(...drawing.shapes.map(cardOf));
  renderStage();
}

async function loadPicture() {
  try {
    await show(byId("picture"), ofSource("/api/backdrop", source));
  } catch (error) {
    byId("picture").removeAttribute("src");
    byId("picture").alt = `No picture: ${error.message}`;
  }
}

async function save() {
  if (drawing.obstacle()) return conclude(`Not saved: ${drawing.obstacle()}`, true);
  const after = drawing.tables();
  isSaving = true;
  showStatus();
  let result;
  try {
    const request = { before: drawing.saved, after, renames: drawing.renames() };
    const { outcome, failed } = await (await call(ofSource("/api/shapes", source), request)).json();
    drawing.load(structuredClone(after));
    await loadPicture(); // Its privacy zones may have changed.
    result = [`Saved. ${outcome}`, failed];
  } catch (error) {
    result = [`Not saved: ${error.message}`, true];
  }
  isSaving = false;
  render();
  conclude(...result);
}

function onKey(event) {
  if (isSaving || event.target.matches("input:not([type=checkbox]), select")) return;
  if (event.key.toLowerCase() === "z" && (event.ctrlKey || event.metaKey)) byId("undo").click();
  else if (event.key === "Escape" && drawing.draft) byId("cancel").click();
  else if (event.key === "Delete" || event.key === "Backspace") stage.removeCorner();
  else if (event.key === "Enter" && drawing.canFinish) stage.finish();
  else return;
  event.preventDefault();
}

async function start() {
  const sources = await (await call("/api/sources")).json();
  if (!sources.length) throw new Error("The configuration has no source yet.");
  source = new URLSearchParams(location.search).get("source") ?? sources[0];
  byId("source").append(...sources.map((name) => new Option(name, name, false, name === source)));
  byId("source").onchange = ({ target }) => (location = ofSource("", target.value));
  const state = await (await call(ofSource("/api/shapes", source))).json();
  kinds = state.kinds;
  drawing.load(state.shapes);
  const work = JSON.parse(localStorage.getItem(storageKey()));
  const isRestored = work && JSON.stringify(work.saved) === JSON.stringify(drawing.saved);
  if (isRestored) {
    drawing.checkpoint();
    drawing.restore(work);
  }
  stage = new Stage(drawing, state.colours, render);
  const buttons = {
    "new-zone": () => change(() => drawing.begin("authorised")),
    "new-line": () => change(() => drawing.begin("line")),
    finish: () => stage.finish(),
    cancel: () => change(() => (drawing.draft = null)),
    remove: () => stage.removeCorner(),
    undo: () => (drawing.undo(), render()),
    save,
  };
  for (const [id, action] of Object.entries(buttons)) byId(id).onclick = action;
  addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => drawing.isChanged && event.preventDefault());
  render();
  if (isRestored) conclude("Your unsaved work is restored. Undo drops it.", false);
  await loadPicture();
}

start().catch((error) => {
  Object.assign(byId("message"), { textContent: error.message, className: "failed" });
});
