// Corners are fractions of the picture, as in the configuration. Names are only ever set as text.

const ROLES = {
  authorised: "Time outside all such zones gives out_of_zone.",
  checkpoint: "Faces are judged only for people who stand here.",
  ignore: "Silences the event kinds named below.",
  privacy: "Blanked before any model sees the picture.",
  display: "Where the garments plugin looks.",
};
const EDGE = 0.01; // A corner this near an edge of the picture snaps to it.
const endpoint = `/zones${location.search}`;
const element = (id) => document.getElementById(id);
const canvas = element("canvas");

let colours, saved, zones;
let draft = []; // The corners of the zone being drawn.
let dragged = null;

async function call(options) {
  const response = await fetch(endpoint, options);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function say(text, failed = false) {
  element("message").textContent = text;
  element("message").className = failed ? "failed" : "";
}

function tables() {
  const table = ({ role, polygon, silences }) =>
    role === "ignore" ? { role, polygon, silences } : { role, polygon };
  return Object.fromEntries(zones.map((zone) => [zone.name.trim(), table(zone)]));
}

function cornerAt(event) {
  const box = canvas.getBoundingClientRect();
  const snap = (v) => (v < EDGE ? 0 : v > 1 - EDGE ? 1 : Math.round(v * 1000) / 1000);
  return [snap((event.clientX - box.left) / box.width), snap((event.clientY - box.top) / box.height)];
}

function shape(tag, colour, attributes) {
  const node = document.createElementNS(canvas.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.style.color = colour;
  return canvas.appendChild(node);
}

function outline(tag, corners, colour) {
  const { width, height } = canvas.getBoundingClientRect();
  const points = corners.map(([x, y]) => [x * width, y * height]);
  shape(tag, colour, { points: points.join(" ") });
  points.forEach(([cx, cy], index) => {
    shape("circle", colour, { cx, cy, r: 6 }).corner = { corners, index };
  });
}

function draw() {
  canvas.replaceChildren();
  for (const zone of zones) outline("polygon", zone.polygon, `rgb(${colours[zone.role]})`);
  outline("polyline", draft, "white");
}

function row(zone) {
  const form = element("row").content.firstElementChild.cloneNode(true);
  const { name, role, silences, delete: remove } = form.elements;
  form.style.borderLeftColor = `rgb(${colours[zone.role]})`;
  form.querySelector("small").textContent = ROLES[zone.role];
  form.querySelector(".silences").hidden = zone.role !== "ignore";
  role.append(...Object.keys(ROLES).map((each) => new Option(each)));
  [name.value, role.value, silences.value] = [zone.name, zone.role, zone.silences.join(", ")];
  name.oninput = () => (zone.name = name.value);
  silences.oninput = () => (zone.silences = silences.value.split(/[\s,]+/).filter(Boolean));
  role.onchange = () => ((zone.role = role.value), refresh());
  remove.onclick = () => (zones.splice(zones.indexOf(zone), 1), refresh());
  return form;
}

function refresh() {
  element("list").replaceChildren(...zones.map(row));
  say("");
  draw();
}

function closeDraft() {
  if (draft.length < 3) return;
  let number = 1;
  while (zones.some((zone) => zone.name === `zone${number}`)) number += 1;
  zones.push({ name: `zone${number}`, role: "authorised", polygon: draft, silences: ["person_down"] });
  draft = [];
  refresh();
}

async function save() {
  closeDraft();
  const next = tables();
  if (Object.keys(next).length < zones.length || Object.hasOwn(next, "")) {
    throw new Error("each zone needs a name of its own.");
  }
  await call({ method: "POST", body: JSON.stringify({ before: saved, zones: next }) });
  saved = structuredClone(next);
  say("Saved. Reload the daemon to apply it.");
}

canvas.onpointerdown = (event) => {
  const corner = event.target.corner;
  if (event.button !== 0) return;
  if (corner?.corners === draft && corner.index === 0) return closeDraft();
  if (corner && (corner.corners === draft || !draft.length)) dragged = corner;
  else draft.push(cornerAt(event));
  draw();
};
canvas.oncontextmenu = (event) => {
  event.preventDefault();
  const { corners, index } = event.target.corner ?? {};
  if (corners === draft || corners?.length > 3) corners.splice(index, 1);
  draw();
};
onpointermove = (event) => {
  if (!dragged) return;
  dragged.corners[dragged.index] = cornerAt(event);
  draw();
};
onpointerup = () => (dragged = null);
onkeydown = ({ key }) => {
  if (key === "Enter") closeDraft();
  if (key === "Escape") (draft = []), draw();
};
element("save").onclick = () => save().catch((error) => say(`Not saved: ${error.message}`, true));

try {
  const state = await call();
  [colours, saved] = [state.colours, state.zones];
  zones = Object.entries(structuredClone(saved)).map(([name, zone]) => ({
    name,
    silences: ["person_down"],
    ...zone,
  }));
  element("source").textContent = state.source;
  element("picture").src = state.picture;
  new ResizeObserver(draw).observe(canvas);
  refresh();
} catch (error) {
  say(error.message, true);
}
