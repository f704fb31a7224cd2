// Where the user is: the view, model, method and category, kept in the URL's fragment.

export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The address of this place with some changes. An empty value removes its key. */
export function link(changes) {
  return `#${new URLSearchParams(Object.entries({ ...place(), ...changes }).filter(([, value]) => value))}`;
}

export function go(changes) {
  location.hash = link(changes);
}

/** Without a new entry in the history. */
export function settle(changes) {
  location.replace(link(changes));
}
