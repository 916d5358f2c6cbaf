// Reports clicks and zooming on the map. Streamlit's chart reports no zoom, and in 3-D no clicks.
export default function ({ setTriggerValue }) {
  const listening = new AbortController();
  let plot, pressed, hovered, timer;
  const on = (type, handler) =>
    document.addEventListener(type, handler, { capture: true, passive: true, signal: listening.signal });
  const report = (name, value) => listening.signal.aborted || setTriggerValue(name, value);

  function zoomed(change) {
    if (!Object.keys(change).some((name) => /range|camera/.test(name))) return;
    clearTimeout(timer);
    timer = setTimeout(() => {
      const { scene, xaxis, yaxis } = plot.layout;
      const eye = scene?.camera?.eye;
      report("zoom", eye ? [eye.x, eye.y, eye.z] : [...xaxis.range, ...yaxis.range]);
    }, 400);
  }

  // The chart may be drawn, or drawn anew, at any time.
  on("pointerover", (event) => {
    const found = event.target.closest?.(".st-key-map .js-plotly-plot");
    if (!found?.on || found === plot) return;
    plot = found;
    plot.on("plotly_relayout", zoomed);
    plot.on("plotly_hover", ({ points }) => (hovered = points[0].customdata));
    plot.on("plotly_unhover", () => (hovered = undefined));
    plot.on("plotly_click", ({ points }) => plot.layout.scene?.camera || report("point", points[0].customdata));
  });
  // In 3-D, Plotly calls the start of every drag a click.
  on("pointerdown", (event) => (pressed = plot?.contains(event.target) ? event : undefined));
  on("pointerup", (event) => {
    const still = pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) < 5;
    if (!still || !plot.layout.scene?.camera) return;
    setTimeout(() => {
      clearTimeout(timer); // the camera has not moved
      if (hovered !== undefined) report("point", hovered);
    }, 100);
  });

  window.recsysMapListeners?.abort();
  window.recsysMapListeners = listening;
  return () => listening.abort();
}
