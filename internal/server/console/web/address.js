// The address of a page is the fragment, as in #/table?name=lake.sales.orders, so the server needs no route for it.

/**
 * Leaves out the empty values, which the admin API refuses.
 * @param {Record<string, string | undefined>} values
 */
export function queryOf(values) {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(values)) {
    if (value) query.set(key, value);
  }
  return query.size > 0 ? `?${query}` : "";
}

/**
 * @param {string} page
 * @param {Record<string, string | undefined>} [values]
 */
export function addressOf(page, values = {}) {
  return `#/${page}${queryOf(values)}`;
}

export function currentAddress() {
  const [, page = "", query] = /^#?\/?([^?]*)(.*)/.exec(location.hash) ?? [];
  return { page, query: new URLSearchParams(query) };
}

/**
 * Notes a choice in the address, so that it can be shared, without loading the page again.
 * @param {string} key
 * @param {string} value
 */
export function remember(key, value) {
  const { page, query } = currentAddress();
  history.replaceState(null, "", addressOf(page, { ...Object.fromEntries(query), [key]: value }));
}
