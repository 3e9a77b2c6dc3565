// Runs in the page's own world while one upload lasts. It answers the page's file picker, and sees whether the page
// takes the files that are dropped on it.

/**
 * Returns a stand-in for the handle of a picked file. It can only be read, so the page cannot change the real file.
 * @param {File} file
 */
function handleFor(file) {
  const members = {
    kind: "file",
    name: file.name,
    getFile: async () => file,
    /** @param {unknown} other */
    isSameEntry: async (other) => other === handle,
    queryPermission: async ({ mode = "read" } = {}) => (mode === "read" ? "granted" : "denied"),
    requestPermission: async ({ mode = "read" } = {}) => (mode === "read" ? "granted" : "denied"),
    createWritable: () => Promise.reject(new DOMException("The file may only be read.", "NotAllowedError")),
  };
  /** @type {object} */
  const handle = Object.create(FileSystemFileHandle.prototype);
  // Members that are not enumerable let the page store the handle in IndexedDB without an error.
  for (const [name, value] of Object.entries(members)) Object.defineProperty(handle, name, { value });
  return handle;
}

export function main() {
  /** @type {(() => void)[]} */
  const undoings = [];
  const listening = new AbortController();
  const field = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  /** @type {{takesMany: boolean, resolve: (handles: object[]) => void, reject: (error: Error) => void} | null} */
  let picker = null;
  /** @type {{event: Event, isOnText: boolean} | null} */
  let over = null;
  let [isDropping, tookDrop] = [false, false];

  /**
   * Replaces a method or a getter until the end.
   * @param {object} owner
   * @param {string} name
   * @param {(original: Function, self: any, args: any[]) => unknown} apply
   */
  function replace(owner, name, apply) {
    const original = Object.getOwnPropertyDescriptor(owner, name);
    if (!original?.configurable) return;
    const kind = original.get ? "get" : "value";
    Object.defineProperty(owner, name, { ...original, [kind]: new Proxy(original[kind], { apply }) });
    undoings.push(() => Object.defineProperty(owner, name, original));
  }

  /** @param {string} type @param {boolean} capture @param {(event: Event) => void} listener */
  function on(type, capture, listener) {
    addEventListener(type, listener, { capture, signal: listening.signal });
  }

  /** @param {Function} original @param {unknown} self @param {unknown[]} args */
  function noteTaking(original, self, args) {
    tookDrop ||= isDropping;
    return Reflect.apply(original, self, args);
  }

  replace(window, "showOpenFilePicker", (_original, _self, [options]) => {
    return new Promise((resolve, reject) => (picker = { takesMany: Boolean(options?.multiple), resolve, reject }));
  });
  replace(DataTransfer.prototype, "files", noteTaking);
  for (const name of ["getAsFile", "webkitGetAsEntry", "getAsFileSystemHandle"]) {
    replace(DataTransferItem.prototype, name, noteTaking);
  }
  on("dragover", true, (event) => {
    over = { event, isOnText: /** @type {Element} */ (event.composedPath()[0]).matches(":read-write") };
  });

  // handover.go calls these methods.
  return {
    field: () => field,
    state: () => ({
      pickerIsOpen: picker !== null,
      pickerTakesMany: picker?.takesMany,
      acceptsDrop: over !== null && (over.event.defaultPrevented || over.isOnText),
      tookDrop,
    }),
    answerPicker() {
      picker?.resolve([...(field.files ?? [])].map(handleFor));
      picker = null;
    },
    // The browser opens a dropped file that the page leaves alone. That is prevented only after the page's last
    // listener, because editors ignore an event that is prevented already.
    guardDrop() {
      isDropping = true;
      const types = ["dragover", "drop"];
      for (const type of types) on(type, false, (event) => event.preventDefault());
      for (const name of ["stopPropagation", "stopImmediatePropagation"]) {
        replace(Event.prototype, name, (original, event) => {
          if (types.includes(event.type)) event.preventDefault();
          return Reflect.apply(original, event, []);
        });
      }
    },
    end() {
      picker?.reject(new DOMException("The user aborted a request.", "AbortError"));
      listening.abort();
      for (const undo of undoings) undo();
    },
  };
}
