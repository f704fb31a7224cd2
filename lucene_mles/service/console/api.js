// The HTTP API. Addresses are relative, so the console works under a proxy's prefix.

const TOKEN = "mles-token";

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const dropToken = () => sessionStorage.removeItem(TOKEN);

/** Keep the token for this tab, if the server accepts it. */
export async function adoptToken(token) {
  if (!/^[!-~]+$/.test(token)) throw new ApiError(401, "Not a token.");
  await request("GET", "api/token", undefined, token);
  sessionStorage.setItem(TOKEN, token);
}

const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);

export async function request(method, path, body, token = sessionStorage.getItem(TOKEN)) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body, wellFormed) }).catch(() => {
    throw new ApiError(0, "The server does not answer.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  if (response.status === 401) dropToken();
  throw new ApiError(response.status, answer?.detail ?? `The server answered ${response.status}.`);
}

/** One served model. Its lists are fetched once per commit. */
export class Model {
  #cache = new Map();

  constructor({ name, version }) {
    this.name = name;
    this.version = version;
    this.path = `api/models/${encodeURIComponent(name)}`;
  }

  /** Whether this version is news. */
  notice(version) {
    if (version === this.version) return false;
    this.version = version;
    this.#cache.clear();
    return true;
  }

  get(path, query = {}) {
    return request("GET", `${this.path}/${path}?${new URLSearchParams(query)}`);
  }

  post(path, body) {
    return request("POST", `${this.path}/${path}`, body);
  }

  async edit(method, path, body) {
    const answer = await request(method, `${this.path}/${path}`, body);
    this.notice(answer.version);
    return answer;
  }

  /** A Map by id. */
  categories(method) {
    if (!this.#cache.has(method)) {
      const listed = this.get("categories", { method });
      listed.catch(() => this.#cache.delete(method));
      this.#cache.set(method, listed.then(({ categories }) => new Map(categories.map((each) => [each.id, each]))));
    }
    return this.#cache.get(method);
  }
}
