const SIGNAL = "#1f4e79", HEALTHY = "#58b380";
const FAULT_COLOURS = { outer: "#c62828", inner: "#d96b00", ball: "#7b3fb3", cage: "#00838f" };
const MESH_COLOURS = ["#c62828", "#d96b00", "#7b3fb3", "#00838f"];
// About one stretch of the waveform for each pixel.
const STRETCHES = 700;
// The waveform opens on this many shaft turns, or seconds: few enough to show single impacts.
const TURNS = 8, SECONDS = 0.3;
// The share of a plot's height that one row of cursor labels takes.
const ROW = 0.075;

function bytes(text) {
  const characters = atob(text), values = new Uint8Array(characters.length);
  for (let i = 0; i < values.length; i++) values[i] = characters.charCodeAt(i);
  return values.buffer;
}
const amplitudes = ({ peak, roots }) =>
  Float32Array.from(new Int16Array(bytes(roots)), (root) => Math.sign(root) * peak * (root / 32767) ** 4);
const unpack = (spectrum) => ({ x: new Float32Array(bytes(spectrum.axis)), y: amplitudes(spectrum) });
const quantile = (values, share) => values.slice().sort()[Math.floor(share * (values.length - 1))];
const multiple = (k, name) => (k === 1 ? name : `${k}×${name}`);
const withUnit = (name, data) => (data.unit ? `${name}, ${plain(data.unit)}` : name);

/** A recording's spectrum or envelope spectrum, after the healthy example's if there is one. */
function lines(data, kind, hover, converted) {
  const line = (name, spectrum, color, where) => ({
    name, ...unpack(spectrum), yaxis: "y2", mode: "lines", line: { color, width: 1 },
    hovertemplate: `${where}<br>%{y:.3~g}<extra>${name}</extra>`,
  });
  const own = { ...line("this recording", data[kind], SIGNAL, hover + (data.shaftHz ? converted : "")), legendrank: 1 };
  own.customdata = own.x.map((at) => (kind === "envelope" ? at * data.shaftHz : at / data.shaftHz));
  const example = data.example === null ? null : embedded(`example-${data.example}`)[kind];
  // The example may have run at another speed, so its hover does not convert between Hz and orders.
  return example ? [{ ...line("healthy example", example, HEALTHY, hover), legendrank: 2 }, own] : [own];
}

/** Cursors on the first `count` multiples of `at`, labelled in a row of their own. */
function cursors({ label, legend, at, count, labelled = count, colour, bold }, row, top, unit) {
  const x = Array.from({ length: count }, (_, i) => (i + 1) * at).filter((place) => place <= top);
  const height = 1 - ROW * (row + 0.6);
  const stems = {
    name: legend, legendgroup: legend, showlegend: Boolean(legend), mode: "lines", hoverinfo: "skip",
    x: x.flatMap((place) => [place, place, null]), y: x.flatMap(() => [0, height, null]),
    line: { color: colour, width: 1, dash: bold ? "4px,2px" : "1px,3px" },
  };
  const labels = {
    legendgroup: legend, showlegend: false, mode: "text", x, y: x.map(() => height),
    text: x.map((_, i) => (i < labelled ? ` ${label(i + 1)}` : "")), textposition: "middle right",
    textfont: { color: colour, weight: bold ? "bold" : "normal" },
    hovertext: x.map((place, i) => `${label(i + 1)}: ${+place.toPrecision(5)}${unit}`), hoverinfo: "text",
  };
  return [stems, labels];
}

/** Spectra from 0 to `end` with cursors behind them, and the button that switches their scale. */
function spectrumFigure(plot, traces, families, { end, titles, unit, log, least = 0 }) {
  const top = traces.at(-1).x.at(-1);
  const seen = traces.map(({ x, y }) => y.filter((value, i) => value > 0 && x[i] <= end));
  const highest = Math.max(least, ...seen.map((y) => quantile(y, 1) ?? 0)) || 1;
  const lowest = Math.min(highest, ...seen.map((y) => quantile(y, 0.02) ?? highest)) / 2;
  const room = 1 / (1 - ROW * (families.length + 0.4));
  const scale = () => log
    ? { type: "log", range: [0, room * Math.log10(highest / lowest)].map((up) => Math.log10(lowest) + up), tickmode: "linear" }
    : { type: "linear", range: [0, room * highest], tickmode: "auto" };
  plot.parentElement.querySelector(".scale").onclick = () => {
    log = !log;
    const { type, range, tickmode } = scale();
    Plotly.relayout(plot, { "yaxis2.type": type, "yaxis2.range": range, "yaxis2.tickmode": tickmode });
  };
  return {
    traces: [...families.flatMap((family, row) => cursors(family, row, top, unit)), ...traces],
    layout: {
      xaxis: axis(titles[0], { range: [0, Math.min(end, top)], showgrid: false, tickformat: ",~f" }),
      yaxis: { range: [0, 1], visible: false, fixedrange: true },
      yaxis2: axis(titles[1], { overlaying: "y", ...scale() }),
    },
  };
}

const shaftCursors = (at, count) => ({ label: (k) => `${k}×`, at, count, colour: SOFT });

function envelope(data, plot) {
  const traces = lines(data, "envelope", "order %{x:.3f}", " (%{customdata:.1f} Hz)");
  const families = data.faults.map(({ fault, name, order, found }) => ({
    label: (k) => multiple(fault === "ball" ? 2 * k : k, name), legend: `${fault} ${order.toFixed(2)}×`,
    at: order, ...(fault === "cage" ? { count: 3, labelled: 1 } : { count: 4 }),
    colour: FAULT_COLOURS[fault], bold: found,
  }));
  return spectrumFigure(plot, traces, [...families, shaftCursors(1, 3)], {
    end: 3.4 * Math.max(5, ...data.faults.map(({ order }) => order)),
    titles: ["Shaft order", "Depth of modulation"], unit: "×", log: false,
    // Noise must not fill the plot as a fault would, so the scale never ends below this depth.
    least: 0.2,
  });
}

function inHertz(data, plot, families, options) {
  const traces = lines(data, "spectrum", "%{x:,.1f} Hz", " (order %{customdata:.2f})");
  const titles = ["Frequency, Hz", withUnit("Amplitude", data)];
  return spectrumFigure(plot, traces, families, { titles, unit: " Hz", ...options });
}

const spectrum = (data, plot) => inHertz(data, plot, [], { end: Infinity, log: true });

/** The low end of the spectrum, where the shaft's harmonics and the gear meshes lie. */
function harmonics(data, plot) {
  const meshes = data.meshes.map((mesh, stage) => ({
    label: (k) => multiple(k, data.meshes.length > 1 ? `mesh ${stage + 1}` : "mesh"),
    at: mesh * data.shaftHz, count: 3, colour: MESH_COLOURS[stage % MESH_COLOURS.length],
  }));
  const shaft = shaftCursors(data.shaftHz, meshes.length ? 1 : 10);
  const end = data.shaftHz * Math.max(11, ...data.meshes.map((mesh) => 3.7 * mesh));
  return inHertz(data, plot, [...meshes, shaft], { end, log: false });
}

function waveform(data, plot) {
  const values = amplitudes(data.waveform), { step } = data.waveform;
  const whole = [data.start, data.start + values.length * step];

  /** The lowest and highest point of each stretch between two times, and of a screen each side. */
  function thin([from, to]) {
    const width = Math.max(1, Math.floor((to - from) / step / STRETCHES));
    const index = (time) => Math.round((time - data.start) / step);
    const last = Math.min(values.length, index(2 * to - from) + 2);
    const kept = [];
    for (let first = Math.max(0, index(2 * from - to) - 1); first < last; first += width) {
      let low = first, high = first;
      for (let i = first; i < Math.min(first + width, last); i++) {
        if (values[i] < values[low]) low = i;
        if (values[i] > values[high]) high = i;
      }
      kept.push(Math.min(low, high));
      if (low !== high) kept.push(Math.max(low, high));
    }
    return { x: kept.map((i) => data.start + i * step), y: kept.map((i) => values[i]) };
  }

  const span = Math.min(whole[1] - whole[0], Math.max(data.shaftHz ? TURNS / data.shaftHz : SECONDS, 400 * step));
  const highest = data.start + step * values.reduce((best, v, i) => (Math.abs(v) > Math.abs(values[best]) ? i : best), 0);
  const first = Math.max(whole[0], Math.min(highest - span / 2, whole[1] - span));
  const opening = [first, first + span];
  const reach = 1.05 * data.waveform.peak;
  return {
    traces: [{
      ...thin(opening), mode: "lines", line: { color: SIGNAL, width: 0.8 },
      hovertemplate: "%{x:.4f} s<br>%{y:.3~g}<extra></extra>",
    }],
    layout: {
      xaxis: axis("Time, s", { range: opening }),
      yaxis: axis(withUnit("Amplitude", data), { range: [-reach, reach] }),
      margin: { l: 66, r: 10, t: 8, b: 38 },
    },
    drawn: () => plot.on("plotly_relayout", () => {
      const { x, y } = thin(plot.layout.xaxis.autorange ? whole : plot.layout.xaxis.range);
      Plotly.restyle(plot, { x: [x], y: [y] });
    }),
  };
}

function spectrogram(data) {
  const { cells, columns, seconds, hz, lowest, db } = data.spectrogram;
  const levels = Float32Array.from(new Uint8Array(bytes(cells)), (cell) => lowest + cell * db);
  const z = [];
  for (let first = 0; first < levels.length; first += columns) z.push(levels.slice(first, first + columns));
  return {
    traces: [{
      type: "heatmap", z, x0: data.start + seconds / 2, dx: seconds, y0: 0, dy: hz,
      colorscale: "Viridis", zmin: quantile(levels, 0.05), zmax: quantile(levels, 1),
      colorbar: { thickness: 8, outlinewidth: 0, xpad: 4, ypad: 0, ticksuffix: " dB" },
      hovertemplate: "%{x:.3f} s, %{y:,.0f} Hz<br>%{z:.0f} dB<extra></extra>",
    }],
    layout: {
      xaxis: axis("Time, s"), yaxis: axis("Frequency, Hz", { tickformat: ",~f" }),
      margin: { l: 66, r: 58, t: 8, b: 38 },
    },
  };
}

drawWhenNeeded({ envelope, spectrum, harmonics, waveform, spectrogram });
