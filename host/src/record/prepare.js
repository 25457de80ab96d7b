// Runs in the page, and gets an element ready for a step. `prepare`, at the end, is what the host calls.
//
// It returns `{ ready: true }` with what the step needs next, `{ notYet: reason }` if waiting may help, or
// `{ never: reason }` if it cannot. It never clicks or types: the host does that, so that the events are trusted.

/** The types of field whose value is picked, and cannot be typed. */
const PICKED_TYPES = ["color", "date", "datetime-local", "month", "range", "time", "week"];

/** The types of field that take typed text. */
const TYPED_TYPES = ["email", "number", "password", "search", "tel", "text", "textarea", "url"];

/** How long an element must stay in its place before it is clicked. */
const STILL_MS = 30;

/** The elements under `root` that match, and after them those in its open shadow trees. */
function findAll(root, selector) {
  const hosts = [...root.querySelectorAll("*")].filter((element) => element.shadowRoot);
  const inShadowTrees = hosts.flatMap((host) => findAll(host.shadowRoot, selector));
  return [...root.querySelectorAll(selector), ...inShadowTrees];
}

function isVisible(element) {
  return element.checkVisibility({ visibilityProperty: true }) && element.getClientRects().length > 0;
}

/** Sets a field's value, and tells the page as a person's choice would. */
function setValue(element, value) {
  // Frameworks shadow the element's own setter, to ignore what a script sets.
  const nativeSetter = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(element), "value").set;
  nativeSetter.call(element, value);
  for (const name of ["input", "change"]) {
    element.dispatchEvent(new Event(name, { bubbles: true, composed: true }));
  }
  const wasRejected = element.value === "" && value !== "";
  return wasRejected ? { never: "the field does not take that value" } : { ready: true };
}

/** The middle of the element's first box. For a link that wraps, the middle of all its boxes may miss it. */
function centre(element) {
  const { x, y, width, height } = element.getClientRects()[0] ?? element.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

const ACTIONS = {
  wait: () => ({ ready: true }),

  read: (element) => ({ value: element.value }),

  /** Scrolls to the element, and gives the point at which a click would reach it. */
  async click(element) {
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const before = centre(element);
    await new Promise((resolve) => setTimeout(resolve, STILL_MS));
    const { x, y } = centre(element);
    if (x !== before.x || y !== before.y) return { notYet: "the element is still moving" };

    // A click on a field's label counts, since a styled checkbox is often covered by its own.
    const topmost = element.getRootNode().elementFromPoint?.(x, y);
    const isReached = element.contains(topmost) || topmost?.closest("label")?.control === element;
    return isReached ? { ready: true, x, y } : { notYet: "another element covers it" };
  },

  /** Selects the element's text, for the host to type over. A field that takes no typing gets `value` at once. */
  fill(element, value) {
    const isField = element.matches("input, textarea");
    if (isField && PICKED_TYPES.includes(element.type)) return setValue(element, value);
    const takesText = isField ? TYPED_TYPES.includes(element.type) : element.isContentEditable;
    if (!takesText) return { never: "the element takes no text" };
    if (element.readOnly) return { notYet: "the field is read-only" };

    element.focus();
    // What is typed next must go nowhere else: it may be a secret.
    const hasFocus = element.getRootNode().activeElement?.contains(element);
    if (!hasFocus) return { notYet: "the field cannot get the focus" };
    if (isField) element.select();
    else getSelection().selectAllChildren(element);
    return { ready: true, isSelected: true };
  },

  /** Picks the option with that value, or else with that label. */
  select(element, value) {
    if (!element.matches("select")) return { never: "the element is no <select>" };
    const options = [...element.options];
    const match = options.find((option) => option.value === value) ?? options.find((option) => option.label === value);
    return match ? setValue(element, match.value) : { notYet: "it has no such option" };
  },
};

/** Applies one of the `ACTIONS` to the first visible element that `selector` matches. */
// biome-ignore lint/correctness/noUnusedVariables: the host calls it
function prepare(action, selector, value) {
  let matches;
  try {
    matches = findAll(document, selector);
  } catch {
    return { never: "the selector is not CSS" };
  }
  const element = matches.find(isVisible);
  if (!element) return { notYet: matches.length > 0 ? "the element is not visible" : "no element matches" };
  const onlyLooks = action === "wait" || action === "read";
  if (!onlyLooks && element.matches(":disabled")) return { notYet: "the element is disabled" };
  return ACTIONS[action](element, value);
}
