// What both pages use. Whatever a user typed is only ever set as text.

export const byId = (id) => document.getElementById(id);

export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

/** The response to a request, which posts `body` if there is one. A refusal is thrown. */
export async function call(path, body, timeoutMs = 200_000) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, {
    ...(body && { ...post, body: JSON.stringify(body) }),
    signal: AbortSignal.timeout(timeoutMs),
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** Load a picture or a video into its element. The old one shows until the new one is there. */
export async function show(element, path) {
  const blob = await (await call(path)).blob();
  URL.revokeObjectURL(element.src);
  element.src = URL.createObjectURL(blob);
}

export const ofSource = (path, source) => `${path}?${new URLSearchParams({ source })}`;

export const words = (name) => name.replaceAll("_", " ");

// The token has become a cookie, and need not stay in the address bar.
const address = new URL(location);
address.searchParams.delete("token");
history.replaceState(null, "", address);
