// The learner's work, in localStorage: it writes at once, so a crash loses nothing that a timer would have saved.
// A key holds the site's path, which keeps courses apart, and nothing that a new version of the site changes.

const PREFIX = `agentlab:1:${new URL(".", location.href).pathname}:`;
const BACKUPS = 20;

/** @typedef {{file: string, text: string, reason: string, time: number}} Backup */

export class Store {
  /** What could not be saved. It is kept for as long as the page is open. @type {Map<string, string>} */
  #unsaved = new Map();
  /** Each file as this tab last saw it in storage. @type {Map<string, string | null>} */
  #seen = new Map();
  #hasFailed = false;

  /**
   * @param {{
   *   onSaved: () => void,
   *   onOtherTab: (key: string) => void,
   *   onConflict: (file: string) => void,
   * }} listeners
   */
  constructor(listeners) {
    this.listeners = listeners;
    addEventListener("storage", ({ key }) => {
      const name = key?.startsWith(PREFIX) && key.slice(PREFIX.length);
      if (name && !this.#unsaved.has(name)) listeners.onOtherTab(name);
    });
    addEventListener("beforeunload", (event) => {
      if ([...this.#unsaved.keys()].some((key) => key.startsWith("file:"))) event.preventDefault();
    });
  }

  get isSaved() {
    return !this.#hasFailed && ![...this.#unsaved.keys()].some((key) => key.startsWith("file:"));
  }

  /** The names of those that have been changed or added. */
  get files() {
    const keys = [...this.#unsaved.keys()];
    try {
      for (const key of Object.keys(localStorage))
        if (key.startsWith(PREFIX)) keys.push(key.slice(PREFIX.length));
    } catch {
      // Storage is turned off, and the first save will say so.
    }
    return keys.filter((key) => key.startsWith("file:")).map((key) => key.slice("file:".length));
  }

  /** The text for the editor, or null if it was never changed. @param {string} file */
  read(file) {
    this.#seen.set(file, this.#stored(`file:${file}`));
    return this.#text(`file:${file}`);
  }

  /** If another tab saved a version that this one has not seen, that version is kept too.
   * @param {string} file @param {string} text */
  write(file, text) {
    const stored = this.#stored(`file:${file}`);
    if (stored !== null && stored !== text && stored !== this.#seen.get(file)) {
      if (!this.backUp(file, stored, "From another tab")) return this.#holdBack(`file:${file}`, text);
      this.listeners.onConflict(file);
    }
    this.#seen.set(file, this.#save(`file:${file}`, text) ? text : stored);
  }

  /** Whether it was saved. @param {string} file @param {string} text @param {string} reason */
  backUp(file, text, reason) {
    const others = this.backups.filter((backup) => backup.file !== file || backup.text !== text);
    return this.set("backups", [{ file, text, reason, time: Date.now() }, ...others].slice(0, BACKUPS));
  }

  /** The newest comes first. */
  get backups() {
    return this.get("backups", /** @type {Backup[]} */ ([]));
  }

  /** @template Value @param {string} key @param {Value} fallback @returns {Value} */
  get(key, fallback) {
    try {
      const value = JSON.parse(this.#text(key) ?? "null");
      return value?.constructor === fallback?.constructor ? value : fallback;
    } catch {
      return fallback;
    }
  }

  /** @param {string} key @param {unknown} value */
  set(key, value) {
    return this.#save(key, JSON.stringify(value));
  }

  /** @param {string} key */
  #text(key) {
    return this.#unsaved.get(key) ?? this.#stored(key);
  }

  /** @param {string} key */
  #stored(key) {
    try {
      return localStorage.getItem(PREFIX + key);
    } catch {
      return null;
    }
  }

  /** @param {string} key @param {string} text */
  #save(key, text) {
    try {
      localStorage.setItem(PREFIX + key, text);
    } catch {
      this.#holdBack(key, text);
      return false;
    }
    this.#unsaved.delete(key);
    this.#hasFailed = false;
    this.listeners.onSaved();
    return true;
  }

  /** @param {string} key @param {string} text */
  #holdBack(key, text) {
    this.#unsaved.set(key, text);
    this.#hasFailed = true;
    this.listeners.onSaved();
  }
}
