const INK = "#1c2733", SOFT = "#5b6875", RULE = "#e6eaee";
const SERIES_COLOURS = [
  "#1f4e79", "#d96b00", "#2e8b57", "#c62828", "#7b3fb3", "#00a0b0", "#8c6239",
  "#d65fa6", "#6b7785", "#9a9a00", "#5aa0e0", "#f0b030", "#7cc47f", "#222222",
];
const colourOf = (index) => SERIES_COLOURS[index % SERIES_COLOURS.length];

const collator = new Intl.Collator(undefined, { numeric: true });

/** The JSON in the script element with this id. */
const embedded = (id) => JSON.parse(document.getElementById(id).textContent);

/** Plotly reads tags, entities and %{...} in its labels, so users' text must pass through here. */
const plain = (text) => text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);

/** An axis in the page's style. */
const axis = (title, more = {}) => ({
  title: { text: title, standoff: 6 }, gridcolor: RULE, linecolor: SOFT, showline: true,
  zeroline: false, ticks: "outside", ticklen: 3, exponentformat: "power", ...more,
});

function sortBy(heading) {
  const numeric = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : !numeric || heading.cellIndex === 0;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const compare = numeric ? (a, b) => a - b : collator.compare;
  const body = heading.closest("table").tBodies[0];
  const rows = Array.from(body.rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: cell.dataset.value ?? cell.textContent.trim() };
  });
  // Empty cells go last in both directions.
  rows.sort((a, b) => !a.key - !b.key || (ascending ? 1 : -1) * compare(a.key, b.key));
  for (const { row } of rows) body.append(row);
}

for (const heading of document.querySelectorAll(".sortable thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}

const HOVER = { bgcolor: "white", font: { color: INK, size: 12 } };

const drawers = new Map(), nearScreen = new Set(), upToDate = new WeakMap();

function sizeOf(plot) {
  const { fontFamily, fontSize } = getComputedStyle(plot);
  return { width: plot.clientWidth, height: plot.clientHeight, font: { family: fontFamily, size: parseFloat(fontSize), color: INK } };
}

/** Draw a plot now, unless it is hidden or is already drawn at this size. */
function drawNow(plot, size = sizeOf(plot)) {
  if (!size.width || upToDate.get(plot) === `${size.width} ${size.height}`) return;
  upToDate.set(plot, `${size.width} ${size.height}`);
  drawers.get(plot)(size);
}

/** Draw a plot again: now if it is near the screen, or else when it comes there. */
function redraw(plot) {
  upToDate.delete(plot);
  if (nearScreen.has(plot)) drawNow(plot);
}

const watcher = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) {
    if (!isIntersecting) nearScreen.delete(target);
    else nearScreen.add(target), drawNow(target);
  }
}, { rootMargin: "400px" });

/** Have `draw(size)` called when the plot nears the screen, changes its size, or is printed. */
function watchPlot(plot, draw) {
  drawers.set(plot, draw);
  watcher.observe(plot);
  // Plotly would zoom at a touch. Kept from it, a swipe scrolls the page.
  plot.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
}

const refit = () => nearScreen.forEach((plot) => drawNow(plot));
addEventListener("resize", refit);
addEventListener("beforeprint", () => {
  document.body.classList.add("paper");
  for (const [plot, size] of Array.from(drawers.keys(), (plot) => [plot, sizeOf(plot)])) drawNow(plot, size);
});
addEventListener("afterprint", () => {
  document.body.classList.remove("paper");
  refit();
});

/**
 * Watch each .plot of the page. `figures[kind](data, plot)` gives its traces and its layout.
 * Returns the function that draws one plot at once.
 */
function drawWhenNeeded(figures) {
  for (const plot of document.querySelectorAll(".plot")) {
    watchPlot(plot, (size) => {
      if (plot.data) return Plotly.relayout(plot, size);
      const { traces, layout } = figures[plot.dataset.kind](embedded(plot.dataset.source), plot);
      return Plotly.newPlot(plot, traces, {
        margin: { l: 66, r: 10, t: 24, b: 38 }, hoverlabel: HOVER,
        legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", bgcolor: "transparent", traceorder: "normal" },
        ...layout, ...size,
      }, {
        displaylogo: false, showTips: false, doubleClick: "reset+autosize",
        modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
        toImageButtonOptions: { format: "png", scale: 2, filename: plot.dataset.name ?? plot.dataset.kind },
      });
    });
  }
  return drawNow;
}
