const shareAxis = (title, more) => axis(title, { range: [0, 1.05], tickformat: ".0%", ...more });

function conditions(methods) {
  const names = [...new Set(methods.flatMap((method) => method.conditions.map(([name]) => name)))];
  names.sort(collator.compare);
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const bars = ({ name, conditions: rows }, index, key) => ({
    type: "bar", name: plain(name), offsetgroup: index, legendgroup: index, showlegend: key === "right",
    marker: { color: colourOf(index), opacity: key === "right" ? 1 : 0.3 },
    x: rows.map(([condition]) => names.indexOf(condition)),
    y: rows.map(([, row]) => row[key]),
    base: rows.map(([, row]) => (key === "right" ? 0 : row.right)),
    hovertext: rows.map(([condition, { right, withheld, wrong }]) => plain(
      `${name} at ${condition}: ${percent(right)} right, ${percent(withheld)} withheld, ${percent(wrong)} wrong`)),
    hoverinfo: "text",
  });
  return {
    traces: methods.flatMap((method, index) => [bars(method, index, "right"), bars(method, index, "withheld")]),
    layout: {
      xaxis: axis("", { tickvals: [...names.keys()], ticktext: names.map(plain), showgrid: false, automargin: true }),
      yaxis: shareAxis("Share of the tests"), bargap: 0.3, showlegend: true,
    },
  };
}

function reliability(methods) {
  const most = Math.max(...methods.flatMap((method) => method.reliability.map(({ count }) => count)));
  const diagonal = {
    x: [0, 1], y: [0, 1], mode: "lines", line: { color: SOFT, width: 1, dash: "dot" },
    hoverinfo: "skip", showlegend: false,
  };
  const curves = methods.map(({ name, reliability: bins }, index) => ({
    name: plain(name), x: bins.map((bin) => bin.confidence), y: bins.map((bin) => bin.accuracy),
    mode: "lines+markers", line: { color: colourOf(index), width: 1 }, customdata: bins.map((bin) => bin.count),
    marker: { size: bins.map(({ count }) => 4 + 14 * Math.sqrt(count / most)), opacity: 0.85 },
    hovertemplate: "stated %{x:.0%}, right %{y:.0%}<br>tests: %{customdata}",
  }));
  const range = [-0.05, 1.05];
  return {
    traces: [diagonal, ...curves],
    layout: {
      xaxis: shareAxis("Stated probability", { range: [...range] }),
      yaxis: shareAxis("Share that was right", { range }), showlegend: true,
    },
  };
}

drawWhenNeeded({ conditions, reliability });
