// The guard's page. It polls, and changes cards in place, so that no half-typed note is lost.

import { byId, call, fromTemplate, ofSource, show, words } from "./common.js";

const POLL_MS = 400;
const PATIENCE_MS = 12_000;
const cards = new Map(); // By event id.
const sources = new Map(); // By name.
const viewer = byId("viewer");
let cameras = new Set();
let viewing = null; // Whatever the viewer was last opened for.
let polls = 0;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const clock = (iso) => iso.slice(0, 19).replace("T", " ");

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Make a list's children these, and leave alone those that are in place already. */
function arrange(list, children) {
  for (const child of [...list.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, index) => {
    if (list.children[index] !== child) list.insertBefore(child, list.children[index] ?? null);
  });
}

/** Open the viewer on a picture or a video. A live one is fetched again until it is closed. */
async function view(title, tag, path, isLive) {
  const [media, status] = [viewer.querySelector(tag), viewer.querySelector("p")];
  const turn = (viewing = {});
  for (const each of viewer.querySelectorAll("img, video")) each.hidden = true;
  write(viewer.querySelector("h2"), title);
  write(status, "Loading…");
  viewer.showModal();
  do {
    const problem = await show(media, path).catch((error) => error.message);
    if (viewing !== turn) return;
    media.hidden = Boolean(problem); // An old picture must not pass for the present one.
    write(status, problem ?? "");
    if (problem) await pause(2000);
  } while (isLive && viewing === turn);
}

const viewNow = (source) => view(`${source}, now`, "img", ofSource("/api/view", source), true);

async function respond(card, action) {
  const note = card.querySelector("[name=note]");
  const reply = { by: byId("name").value, note: note.value, false_alarm: !card.event.false_alarm };
  try {
    await call(`/api/events/${card.event.id}/${action}`, reply);
    note.value = "";
    write(card.querySelector(".failed"), "");
    await refresh();
  } catch (error) {
    write(card.querySelector(".failed"), `That was not recorded: ${error.message}`);
  }
}

async function loadStill(card) {
  const [picture, caption] = card.querySelector("figure").children;
  try {
    await show(picture, `/api/events/${card.event.id}/still`);
    [picture.hidden, caption.hidden] = [false, true];
  } catch (error) {
    write(caption, `No picture: ${error.message}`);
  }
}

// Cutting a still from a file takes a while, so it waits until its card is scrolled to.
const stillsInSight = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    stillsInSight.unobserve(target);
    loadStill(target);
  }
});

function newCard(event) {
  const card = Object.assign(fromTemplate("card"), { event });
  const path = `/api/events/${event.id}`;
  const title = `${words(event.kind)} at ${event.source}`;
  const actions = {
    ack: () => respond(card, "ack"),
    mark: () => respond(card, "mark"),
    view: () => viewNow(event.source),
    clip: () => view(title, "video", `${path}/clip`),
  };
  for (const button of card.querySelectorAll("button")) {
    // A second click would land on whichever card has moved into this one's place.
    button.onclick = (click) => click.detail > 1 || actions[button.name]();
  }
  card.dataset.id = event.id;
  card.querySelector("img").onclick = () => view(title, "img", `${path}/still`);
  card.querySelector("figure").hidden = event.passage === null;
  write(card.querySelector("h3"), title);
  if (event.passage !== null) event.file ? stillsInSight.observe(card) : loadStill(card);
  return card;
}

function signed(what, { by, at, note }) {
  return `${what} by ${by} at ${clock(at)}${note ? `: ${note}` : ""}`;
}

function cardOf(event) {
  const card = cards.get(event.id) ?? newCard(event);
  const part = (selector) => card.querySelector(selector);
  cards.set(event.id, Object.assign(card, { event }));
  card.className = event.urgent ? "urgent" : "";
  const ending = event.details.interrupted ? "lost from sight" : "ended";
  const state = event.ended_at ? ending : "going on now";
  const why = [...event.reasons.map(words), event.details.message].filter(Boolean);
  write(part(".facts"), [clock(event.started_at), state, ...why, `no. ${event.id}`].join(" · "));
  const mark = event.false_alarm ? "Marked false" : "Marked genuine";
  const said = [
    event.acknowledged && signed("Acknowledged", event.acknowledged),
    event.marked ? signed(mark, event.marked) : event.false_alarm && mark,
  ];
  write(part(".said"), said.filter(Boolean).join("\n"));
  write(part("[name=mark]"), event.false_alarm ? "Not false" : "False alarm");
  part("[name=ack]").hidden = Boolean(event.acknowledged);
  part("[name=view]").hidden = !cameras.has(event.source);
  part("[name=clip]").hidden = !event.has_clip;
  return card;
}

function itemOf(source) {
  const item = sources.get(source.name) ?? fromTemplate("source");
  const [name, state, button, problem] = item.children;
  sources.set(source.name, item);
  item.className = source.blind ? "blind" : source.problem ? "unwell" : "";
  write(name, source.name);
  const people = source.kind === "camera" && !source.blind;
  write(state, source.state + (people ? `, ${source.figures.people_in_view} in view` : ""));
  write(problem, source.problem ?? "");
  button.hidden = source.kind !== "camera";
  button.onclick = () => viewNow(source.name);
  return item;
}

function warn(troubles) {
  write(byId("trouble"), troubles.join("\n"));
  byId("trouble").hidden = !troubles.length;
}

async function refresh() {
  const turn = ++polls;
  const { daemon, waiting, recent } = await (await call("/api/state", null, PATIENCE_MS)).json();
  if (turn !== polls) return; // A later answer is on its way.
  const failing = daemon?.sinks.filter((sink) => sink.state === "failing") ?? [];
  warn([
    ...(daemon ? [] : ["coopd is not running, so nothing is being watched."]),
    ...(daemon?.store_error ? [`New alerts cannot be shown: ${daemon.store_error}`] : []),
    ...failing.map((sink) => `Alerts are not reaching ${sink.name}: ${sink.problem}`),
  ]);
  const watched = daemon?.sources ?? [];
  cameras = new Set(watched.filter(({ kind }) => kind === "camera").map(({ name }) => name));
  arrange(byId("sources"), watched.map(itemOf));
  arrange(byId("waiting"), waiting.map(cardOf));
  arrange(byId("recent"), recent.map(cardOf));
  for (const [id, card] of cards) {
    if (card.isConnected) continue;
    cards.delete(id);
    stillsInSight.unobserve(card);
    URL.revokeObjectURL(card.querySelector("img").src);
  }
  byId("quiet").hidden = waiting.length > 0;
  document.title = waiting.length ? `(${waiting.length}) coopd` : "coopd";
}

byId("name").value = localStorage.name ?? "";
byId("name").oninput = ({ target }) => (localStorage.name = target.value);
viewer.querySelector("button").onclick = () => viewer.close();
viewer.onclose = () => {
  viewing = null;
  viewer.querySelector("video").pause();
};

for (;;) {
  await refresh().catch((error) => {
    warn([`This page is out of date: the box does not answer (${error.message}).`]);
    byId("quiet").hidden = true;
    document.title = "(!) coopd";
  });
  await pause(POLL_MS);
}
