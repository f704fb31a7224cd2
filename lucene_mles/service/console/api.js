// The HTTP API. Addresses are relative, so the console works under a proxy's prefix.

const TOKEN = "mles-token";

export const SECONDS = { look: 10, read: 60, edit: 180 };

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const token = () => sessionStorage.getItem(TOKEN);
export const setToken = (value) => (value ? sessionStorage.setItem(TOKEN, value) : sessionStorage.removeItem(TOKEN));

const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);

/** A GET or DELETE sends its `fields` in the query string, and the others as JSON, or as the file that they are. */
export async function request(method, path, fields = {}, { signal, seconds = SECONDS.read, as = token() } = {}) {
  const hasBody = method !== "GET" && method !== "DELETE";
  const isFile = fields instanceof Blob;
  const query = hasBody ? "" : String(new URLSearchParams(fields));
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), 1000 * seconds);
  let response, text;
  try {
    response = await fetch(query ? `${path}?${query}` : path, {
      method,
      headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json", ...(as && { Authorization: `Bearer ${as}` }) },
      body: isFile ? fields : hasBody ? JSON.stringify(fields, wellFormed) : undefined,
      signal: AbortSignal.any([patience.signal, signal].filter(Boolean)),
    });
    text = await response.text();
  } catch {
    throw new ApiError(0, `The server does not answer${patience.signal.aborted ? ` within ${seconds} seconds` : ""}.`);
  } finally {
    clearTimeout(timer);
  }
  const answer = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  if (response.ok && answer) return answer;
  throw new ApiError(response.status, answer?.detail ?? `The server answered ${response.status}.`);
}
