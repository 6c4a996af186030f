// Names as the command line writes them: parts between dots, with SQL's quotes around an odd one.

/** @param {string} name */
export function parse(name) {
  return [...name.matchAll(/"((?:[^"]|"")*)"|[^.]+/g)].map(([plain, quoted]) => quoted?.replaceAll('""', '"') ?? plain);
}

/** @param {string[]} path */
export function format(path) {
  return path.map((part) => (/^[\p{L}\p{Nd}_-]+$/u.test(part) ? part : `"${part.replaceAll('"', '""')}"`)).join(".");
}

/**
 * A command that a POSIX shell reads as exactly these words.
 * @param {string[]} words
 */
export function shellCommand(...words) {
  return words.map((word) => (/^[\w.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}
