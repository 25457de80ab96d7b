// Keeps the keyboard focus on the page. When the focused element is removed or hidden, a browser drops the focus, and
// the next Tab starts from the top. This moves it to the nearest thing that is still there.

/** Where the focus goes if nothing nearer is left, in this order. */
const HOMES = ["#table", "#record", ".panel", "main"];

/** The element that has the focus, and then its ancestors. */
let focusPath = [];
/** The last element to have the focus outside a record, which gets it back when the record closes. */
let recordOpener;

function isInSight(element) {
  return element?.isConnected && element.checkVisibility({ visibilityProperty: true });
}

function rescueFocus() {
  const [focused] = focusPath;
  if (!focused || isInSight(focused)) return;

  const around = focusPath.filter((element) => element.matches(".record, .card, .inner [tabindex]"));
  const homes = HOMES.flatMap((selector) => [...document.querySelectorAll(selector)]);
  const heir = [...around, recordOpener, ...homes].find(isInSight);
  heir?.focus({ preventScroll: true });
}

addEventListener("focusin", (event) => {
  focusPath = event.composedPath().filter((target) => target instanceof Element);
  if (!event.target.closest(".record")) recordOpener = event.target;
});
// A class or `hidden` hides an element, and so does a narrower window.
const changes = { childList: true, subtree: true, attributeFilter: ["class", "hidden"] };
new MutationObserver(rescueFocus).observe(document.body, changes);
addEventListener("resize", rescueFocus);
