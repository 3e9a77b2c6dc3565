// Finds the components that rendered an element, in a development build of React or Vue. It runs in the page's world,
// where the frameworks keep their notes on each element, and only reads them. See Owner in components.go.

const MOST_OWNERS = 40;
const MOST_PARENTS = 4;
const TEXT_CHARS = 20_000;

/** @param {any} type @returns {string} */
function reactName(type) {
  if (!type) return "";
  // memo and forwardRef wrap a component.
  return type.displayName || type.name || reactName(type.render ?? type.type);
}

/** @param {any} fiber */
function reactOwners(fiber) {
  const owners = [];
  // A server component has no fiber, only a record with other names.
  for (let made = fiber; made && owners.length < MOST_OWNERS;) {
    const owner = made._debugOwner ?? made.owner;
    if (!owner && made !== fiber) break;
    const { fileName, lineNumber, columnNumber } = made._debugSource ?? {};
    const stack = made._debugStack ?? made.debugStack;
    owners.push({
      name: owner ? reactName(owner.type) || owner.name || "Anonymous" : "",
      // What follows this frame is React's own, or the code that made it render.
      stack: String(stack?.stack ?? stack ?? "").split(/.*react.stack.bottom.frame/)[0],
      file: fileName,
      line: lineNumber,
      column: columnNumber,
    });
    made = owner;
  }
  return owners;
}

/** @param {any} options @param {string} [fallback] */
function vueName(options, fallback = "Anonymous") {
  return options.name || options.__name || /([^/\\]+)\.vue$/.exec(options.__file ?? "")?.[1] || fallback;
}

/** @param {Node | null} node */
function squeezedText(node) {
  return (node?.textContent ?? "").slice(0, TEXT_CHARS).replace(/\s+/g, "");
}

/** @param {any} element @param {number} parents @returns {object} */
function renderedElement(element, parents) {
  const [vnode, parent] = [element.__vnode, element.parentElement];
  const isOwnParent = parents > 0 && vnode?.ctx && parent?.__vnode?.ctx === vnode.ctx && !vnode.ctx.isUnmounted;
  const attributes = [...element.attributes].filter(({ name }) => name !== "value");
  return {
    tag: element.localName,
    attributes: Object.fromEntries(attributes.map(({ name, value }) => [name, value])),
    props: vnode ? Object.keys(vnode.props ?? {}) : null,
    text: squeezedText(element),
    parent: isOwnParent ? renderedElement(parent, parents - 1) : null,
  };
}

/** @param {string} tag @param {Record<string, unknown>} props @param {any} node @param {boolean} hasAllProps */
function renderedComponent(tag, props, node, hasAllProps) {
  const written = Object.entries(props).filter(([name, value]) => typeof value === "string" && name !== "value");
  // A component with several roots starts with an empty text node.
  const text = squeezedText(node instanceof Element ? node : node?.parentNode);
  return { tag, attributes: Object.fromEntries(written), props: hasAllProps ? Object.keys(props) : null, text };
}

/**
 * Returns the component whose static markup holds an element, or undefined. Vue compiles such markup to a string.
 * @param {any} vnode
 * @param {Element} element
 * @returns {any}
 */
function staticWriter(vnode, element) {
  if (vnode?.staticCount) {
    for (let node = vnode.el; node; node = node === vnode.anchor ? null : node.nextSibling) {
      if (node.contains(element)) return vnode.ctx;
    }
  }
  const inner = vnode?.component?.subTree ?? vnode?.suspense?.activeBranch ?? vnode?.children;
  for (const child of inner instanceof Object ? [inner].flat() : []) {
    const writer = staticWriter(child, element);
    if (writer) return writer;
  }
}

/** @param {Element} element @param {any} holder The element, or the nearest one around it that Vue has marked. */
function vue3Ownership(element, holder) {
  const writer = holder !== element && staticWriter(holder.__vnode ?? holder.__vue_app__._instance.vnode, element);
  if (writer) return { owners: vue3Owners(element, writer) };
  // What is in a slot belongs to the component that wrote it, which `ctx` is.
  return {
    owners: vue3Owners(holder, holder.__vnode?.ctx ?? holder.__vueParentComponent),
    isInside: holder !== element,
  };
}

/** @param {Element} element @param {any} instance */
function vue3Owners(element, instance) {
  const owners = [];
  let rendered = renderedElement(element, MOST_PARENTS);
  while (instance && owners.length < MOST_OWNERS) {
    const { type, vnode } = instance;
    owners.push({ name: vueName(type), file: type.__file, rendered });
    rendered = renderedComponent(vueName(type), vnode.props ?? {}, vnode.el, true);
    instance = vnode.ctx ?? instance.parent;
  }
  return owners;
}

/** @param {any} vnode @param {Element} element @returns {any} */
function vue2Writer(vnode, element) {
  if (vnode?.componentInstance) return vue2Writer(vnode.componentInstance._vnode, element);
  if (vnode?.elm === element) return vnode.context;
  const inner = vnode?.children?.find((/** @type {any} */ child) => child.elm?.contains(element));
  return inner ? vue2Writer(inner, element) : vnode?.context;
}

/** @param {Element} element @param {any} outer */
function vue2Owners(element, outer) {
  // Only a development build renders through a proxy.
  if (!outer._renderProxy || outer._renderProxy === outer) return [];
  const owners = [];
  let rendered = renderedElement(element, 0);
  for (let vm = vue2Writer(outer._vnode, element); vm && owners.length < MOST_OWNERS; vm = vm.$vnode?.context) {
    const { $options, $vnode } = vm;
    if (!$vnode && owners.length && !$options.__file) break;
    owners.push({ name: vueName($options, $options._componentTag), file: $options.__file, rendered });
    const props = { ...$vnode?.data?.attrs, ...$options.propsData, class: $vnode?.data?.staticClass };
    rendered = renderedComponent($options._componentTag ?? vueName($options), props, vm.$el, false);
  }
  return owners;
}

/** @param {Element} element */
export function main(element) {
  // Markup that a component sets as HTML has no notes of its own.
  for (let /** @type {any} */ holder = element; holder; holder = holder.parentElement ?? holder.parentNode?.host) {
    const key = Object.keys(holder).find((name) => /^__react(Fiber|InternalInstance)\$/.test(name));
    if (key)
      return "_debugOwner" in holder[key] ? { owners: reactOwners(holder[key]), isInside: holder !== element } : {};
    if (holder.__vueParentComponent || holder.__vue_app__?._instance) return vue3Ownership(element, holder);
    if (holder.__vue__) return { owners: vue2Owners(element, holder.__vue__) };
  }
  return {};
}
