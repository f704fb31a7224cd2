// What the server last confirmed: its models, the lock, and each view's readings.

import { SECONDS, request, setToken, token } from "./api.js";
import { Hierarchy } from "./parts/hierarchy.js";
import { areSame, redraw } from "./state.js";

/** `user` names the token; null is locked. `models` is null until the first answer. */
export const server = { models: null, user: null, isReadOnly: false, isOffline: false, isEditing: false };

const readings = new Map();
let turn = 0; // A look that began before another, or before an edit ended, brings old news.

export async function look() {
  const [mine, given] = [++turn, token()];
  const status = await request("GET", "api/models", {}, { seconds: SECONDS.look }).catch(() => null);
  if (mine !== turn || given !== token()) return;
  if (status) {
    if (server.isOffline) for (const [name, each] of readings) if (each.error) readings.delete(name);
    if (status.user === null) setToken(null);
    const models = status.models.map((each) => Object.assign(server.models?.get(each.name) ?? new Model(), each));
    Object.assign(server, { models: new Map(models.map((each) => [each.name, each])), user: status.user });
    server.isReadOnly = status.read_only;
  }
  server.isOffline = !status;
  redraw();
}

/** Keep the token for this tab, if the server accepts it. */
export async function adoptToken(given) {
  const { user } = /^[!-~]+$/.test(given) ? await request("GET", "api/models", {}, { as: given }) : {};
  if (!user) return false;
  setToken(given);
  server.user = user;
  redraw();
  return true;
}

export function lock() {
  setToken(null);
  server.user = null;
}

class Model {
  request(method, path, fields, options) {
    return request(method, `api/models/${encodeURIComponent(this.name)}/${path}`, fields, options);
  }

  async edit(method, path, fields) {
    try {
      const answer = await this.request(method, path, fields, { seconds: SECONDS.edit });
      this.version = answer.version;
      return answer;
    } catch (error) {
      if (!error.status) error.message += " The change may not have been made.";
      throw error;
    } finally {
      look();
    }
  }

  /**
   * The answer of `fetch` for these inputs and this commit, as {value, error, isFresh, retry}.
   * While a newer one is on its way, the old value stays if it is `about` the same thing.
   */
  read(name, { about = [], inputs = [], delay = 0 }, fetch) {
    const subject = [this.name, server.user, ...about];
    const key = [...subject, this.version, ...inputs];
    const old = readings.get(name);
    if (areSame(old?.key, key)) return old;
    old?.stop.abort();
    const value = areSame(old?.subject, subject) ? old.value : undefined;
    const reading = { subject, key, value, isFresh: false, stop: new AbortController(), retry: () => readings.delete(name) };
    const { signal } = reading.stop;
    readings.set(name, reading);
    setTimeout(async () => {
      if (signal.aborted) return;
      try {
        reading.value = await fetch((method, path, fields) => this.request(method, path, fields, { signal }));
        reading.isFresh = true;
      } catch (error) {
        [reading.error, reading.value] = [error, undefined];
        if (!signal.aborted && (!error.status || (error.status === 401 && server.user))) look();
      }
      redraw();
    }, delay);
    return reading;
  }

  /** Put what an edit's answer confirms into a reading, until that has been read again. */
  confirm(name, change) {
    const reading = readings.get(name);
    if (reading?.subject[0] === this.name && reading.value) reading.value = change(reading.value);
  }

  /** A reading of the `Hierarchy`. */
  categories(method) {
    return this.read("categories", { inputs: [method] }, async (ask) =>
      new Hierarchy((await ask("GET", "categories", { method })).categories));
  }
}
