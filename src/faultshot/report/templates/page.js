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

/**
 * Draw each .plot when it nears the screen, and all of them before printing.
 * `figures[kind](data, plot)` gives its traces, its layout, and what to do once it is drawn.
 * Returns the function that draws one plot at once.
 */
function drawWhenNeeded(figures) {
  const plots = document.querySelectorAll(".plot");
  const size = (plot) => ({
    width: plot.clientWidth, height: plot.clientHeight,
    font: { family: getComputedStyle(plot).fontFamily, size: parseFloat(getComputedStyle(plot).fontSize), color: INK },
  });

  function draw(plot, wanted = size(plot)) {
    if (plot.data) {
      const { width, height } = plot.layout;
      if (width !== wanted.width || height !== wanted.height) Plotly.relayout(plot, wanted);
      return;
    }
    const { traces, layout, drawn } = figures[plot.dataset.kind](embedded(plot.dataset.source), plot);
    Plotly.newPlot(plot, traces, {
      margin: { l: 66, r: 10, t: 24, b: 38 },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", bgcolor: "transparent", traceorder: "normal" },
      hoverlabel: { bgcolor: "white", font: { color: INK, size: 12 } },
      ...layout, ...wanted,
    }, {
      displaylogo: false, showTips: false, doubleClick: "reset+autosize",
      modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
      toImageButtonOptions: { format: "svg", filename: plot.dataset.name ?? plot.dataset.kind },
    }).then(drawn);
  }

  const near = new Set();
  const watcher = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) {
      if (!isIntersecting) near.delete(target);
      else draw(target), near.add(target);
    }
  }, { rootMargin: "400px" });
  plots.forEach((plot) => watcher.observe(plot));

  const refit = () => near.forEach((plot) => draw(plot));
  addEventListener("resize", refit);
  addEventListener("beforeprint", () => {
    document.body.classList.add("paper");
    const sizes = Array.from(plots, size);
    plots.forEach((plot, index) => draw(plot, sizes[index]));
  });
  addEventListener("afterprint", () => {
    document.body.classList.remove("paper");
    refit();
  });
  return draw;
}
