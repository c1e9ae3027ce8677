// What is wider than the page scrolls sideways, says so, and can be reached by keyboard.
addEventListener("DOMContentLoaded", () => {
  // Printed text wraps, unless runs of spaces align it in columns.
  for (const output of document.querySelectorAll(".cell-output pre"))
    output.classList.toggle("sentences", !/\S {2}/.test(output.textContent));

  const hints = new Map();
  const observer = new ResizeObserver((changes) => {
    for (const { target } of changes) {
      const scrolls = getComputedStyle(target).overflowX !== "visible";
      const isWide = scrolls && target.scrollWidth > target.clientWidth + 2;
      hints.get(target)?.remove();
      if (!isWide) continue;
      const hint = document.createElement("span");
      Object.assign(hint, { className: "scroll-hint", textContent: "scroll sideways for more →" });
      hints.set(target, hint);
      target.before(hint);
      target.tabIndex = 0;
    }
  });
  const scrollers = "table, .cell-output, .katex-display, div.sourceCode, pre";
  document.fonts.ready.then(() =>
    document.querySelectorAll(`main :is(${scrollers})`).forEach((each) => observer.observe(each)),
  );
});
