{% include "figure.js" %}

{% include "spectra.js" %}

{% include "reading.js" %}

{% include "history.js" %}

/** Fill each place for plots under `root`. Those in a closed <details> wait until it opens. */
function showPlots(root) {
  const makers = { reading: showReading, trends: showTrends, waterfall: showWaterfall };
  for (const place of root.querySelectorAll("[data-plots-of]:not(.filled)")) {
    if (place.closest("details:not([open])")) continue;
    place.classList.add("filled");
    makers[place.dataset.plotsOf](place, JSON.parse(place.firstElementChild.textContent));
  }
}

showPlots(document);
document.addEventListener("toggle", ({ target }) => showPlots(target), true);
