// The page is a function of three things: the address, what the server last said, and what the user
// has typed or ticked. Nothing is kept in elements, so nothing there can go stale.

const STORE = "mles-work";
const work = JSON.parse(sessionStorage.getItem(STORE)) ?? {};
let draw;
let isDue = false;

export function drawWith(given) {
  draw = given;
  redraw();
}

export function redraw() {
  if (isDue || !draw) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw();
  });
}

/** The user's work under this name. It outlives a reload. */
export const kept = (name, initial) => (work[name] ??= initial);

addEventListener("pagehide", () => {
  sessionStorage.removeItem(STORE); // If it is too large to keep, older work must not come back.
  try {
    sessionStorage.setItem(STORE, JSON.stringify(work));
  } catch (error) {
    if (error.name !== "QuotaExceededError") throw error;
  }
});

export const areSame = (a, b) => a?.length === b.length && a.every((each, at) => each === b[at]);

/** `compute`, which is called again only when an argument is another. */
export function remembered(compute) {
  let last, result;
  return (...given) => {
    if (!areSame(last, given)) [last, result] = [given, compute(...given)];
    return result;
  };
}
