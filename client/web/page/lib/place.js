// Keeps the reader's place when a view is drawn again: focus, selection, open sections and
// scrolling.
// An element takes part by having a data-key that is the same in both drawings.

/** @param {Element} root */
const keyed = (root) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll("[data-key], a")]);

/** @param {HTMLElement} element */
const keyOf = (element) => element.dataset.key ?? element.getAttribute("href");

/** @param {Element} element */
const focusable = (element) =>
  /** @type {HTMLElement} */ (element.matches("details") ? element.firstElementChild : element);

/**
 * The texts of a view, each known by its words and by where its row leads.
 * @param {Element} root
 */
function textsOf(root) {
  const texts = [];
  for (const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT); walker.nextNode();) {
    const node = /** @type {Text} */ (walker.currentNode);
    const link = node.parentElement?.closest("tr, article")?.querySelector("a");
    texts.push({ node, key: `${link?.hash} ${node.data}` });
  }
  return texts;
}

/**
 * Returns a function that selects the same words again, if they are still there.
 * @param {Element} root
 */
function noteSelection(root) {
  const selection = getSelection();
  const range = selection?.type === "Range" && selection.getRangeAt(0);
  const texts = range ? textsOf(root) : [];
  const chosen = texts.filter(({ node }) => range && range.intersectsNode(node));
  if (!range || !chosen.length) return () => {};
  const ends = [chosen[0], chosen[chosen.length - 1]].map((end) => ({
    key: end.key,
    nth: texts.filter(({ key }) => key === end.key).indexOf(end),
    from: end.node === range.startContainer ? range.startOffset : 0,
    to: end.node === range.endContainer ? range.endOffset : end.node.length,
  }));
  return () => {
    const after = textsOf(root);
    const [first, last] = ends.map((end) => after.filter(({ key }) => key === end.key)[end.nth]);
    if (first && last) selection.setBaseAndExtent(first.node, ends[0].from, last.node, ends[1].to);
  };
}

/**
 * Returns a function that puts the place back.
 * @param {Element} root
 * @param {boolean} focusOnly
 */
export function notePlace(root, focusOnly) {
  const before = keyed(root);
  const reselect = focusOnly ? () => {} : noteSelection(root);
  const focused = before.find((element) => focusable(element) === document.activeElement);
  const caret = focused instanceof HTMLInputElement ? focused.selectionStart : null;
  const states = new Map(
    before
      .filter((element) => element.dataset.key && !focusOnly)
      .map((element) => [
        keyOf(element),
        { top: element.scrollTop, open: element.matches("[open]") },
      ]),
  );
  return () => {
    const after = keyed(root);
    for (const element of after) {
      const state = states.get(keyOf(element));
      if (state && element instanceof HTMLDetailsElement) element.open = state.open;
      if (state?.top) element.scrollTop = state.top;
    }
    const twin = focused && after.find((element) => keyOf(element) === keyOf(focused));
    if (twin) focusable(twin).focus({ preventScroll: true });
    if (twin instanceof HTMLInputElement && caret !== null) twin.setSelectionRange(caret, caret);
    reselect();
    return Boolean(twin);
  };
}

/** Whether replacing the view now would spoil a click, a drag or an open menu. */
export const readerIsBusy = () =>
  Boolean(document.querySelector("main :active, main select:focus"));
