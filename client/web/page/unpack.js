// The one script of a saved page. It unpacks the page's files and answers, and starts the page.

const packed = atob(document.getElementById("saved")?.textContent ?? "");
const bytes = Uint8Array.from(packed, (character) => character.charCodeAt(0));
const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
const { files, ...saved } = await new Response(stream).json();
Object.assign(globalThis, { compilogSaved: saved });

/** @type {Map<string, string>} */
const addresses = new Map();

/**
 * A module in memory has no folder, so each of its imports gets the whole address. The names of
 * one that was left out stay undefined.
 * @param {string} path
 * @returns {string}
 */
function addressOf(path) {
  /** @type {(statement: string, names: string, relative: string) => string} */
  const whole = (_, names, relative) => {
    const other = new URL(relative, `file:///${path}`).pathname.slice(1);
    return files[other] ? `import {${names}} from "${addressOf(other)}";` : `let ${names};`;
  };
  if (!addresses.has(path)) {
    const text = files[path].replaceAll(/^import \{([^}]*)\} from "(.*)";/gm, whole);
    addresses.set(path, URL.createObjectURL(new Blob([text], { type: "text/javascript" })));
  }
  return addresses.get(path) ?? "";
}

const sheet = new CSSStyleSheet();
const styles = Object.keys(files).filter((path) => path.endsWith(".css"));
sheet.replaceSync(styles.map((path) => files[path]).join("\n"));
document.adoptedStyleSheets = [sheet];
await import(addressOf("main.js"));

export {};
