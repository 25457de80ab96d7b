// Runs in the page. Gets an element ready for a step, or says why it is `notYet` or will `never` be.

/** Inputs whose value is picked, and cannot be typed. */
const PICKED = ["color", "date", "datetime-local", "month", "range", "time", "week"];
const TYPED = ["email", "number", "password", "search", "tel", "text", "textarea", "url"];

/** Open shadow trees are searched too. */
function matches(root, selector) {
  const hosts = [...root.querySelectorAll("*")].filter((own) => own.shadowRoot);
  return [...root.querySelectorAll(selector), ...hosts.flatMap((own) => matches(own.shadowRoot, selector))];
}

function isVisible(element) {
  return element.checkVisibility({ visibilityProperty: true }) && element.getClientRects().length > 0;
}

/** Through the prototype, since frameworks shadow the setter to ignore what a script sets. */
function set(element, value) {
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(element), "value").set.call(element, value);
  for (const name of ["input", "change"]) element.dispatchEvent(new Event(name, { bubbles: true, composed: true }));
  return element.value === "" && value !== "" ? { never: "the field does not take that value" } : { ready: true };
}

function centre(element) {
  const { x, y, width, height } = element.getClientRects()[0] ?? element.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

const ACTIONS = {
  wait: () => ({ ready: true }),

  read: (element) => ({ value: element.value }),

  async click(element) {
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const before = centre(element);
    await new Promise((resolve) => setTimeout(resolve, 30));
    const { x, y } = centre(element);
    if (x !== before.x || y !== before.y) return { notYet: "the element is still moving" };
    const top = element.getRootNode().elementFromPoint?.(x, y);
    const isReached = element.contains(top) || top?.closest("label")?.control === element;
    return isReached ? { ready: true, x, y } : { notYet: "another element covers it" };
  },

  fill(element, value) {
    const isField = element.matches("input, textarea");
    if (isField && PICKED.includes(element.type)) return set(element, value);
    if (!(isField ? TYPED.includes(element.type) : element.isContentEditable)) {
      return { never: "the element takes no text" };
    }
    if (element.readOnly) return { notYet: "the field is read-only" };
    element.focus();
    // What is typed next must go nowhere else: it may be a secret.
    if (!element.getRootNode().activeElement?.contains(element)) return { notYet: "the field cannot get the focus" };
    if (isField) element.select();
    else getSelection().selectAllChildren(element);
    return { ready: true, isSelected: true };
  },

  select(element, value) {
    if (!element.matches("select")) return { never: "the element is no <select>" };
    const options = [...element.options];
    const option = options.find((own) => own.value === value) ?? options.find((own) => own.label === value);
    return option ? set(element, option.value) : { notYet: "it has no such option" };
  },
};

// biome-ignore lint/correctness/noUnusedVariables: the host calls it
function prepare(action, selector, value) {
  let found;
  try {
    found = matches(document, selector);
  } catch {
    return { never: "the selector is not CSS" };
  }
  const element = found.find(isVisible);
  if (!element) return { notYet: found.length > 0 ? "the element is not visible" : "no element matches" };
  if (!["wait", "read"].includes(action) && element.matches(":disabled")) return { notYet: "the element is disabled" };
  return ACTIONS[action](element, value);
}
