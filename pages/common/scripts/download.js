// Collects the pieces of a file and saves it. A piece is a line of JSON, then bytes.
export default function ({ data, setStateValue }) {
  const end = data.indexOf(10);
  const { id, name, offset, size } = JSON.parse(new TextDecoder().decode(data.subarray(0, end)));
  // On the window, so that a change of page loses nothing.
  const file = ((window.recsysDownloads ??= {})[id] ??= { pieces: [], received: 0 });
  if (file.pieces && offset === file.received) {
    file.pieces.push(new Blob([data.subarray(end + 1)]));
    file.received += data.length - end - 1;
    if (file.received === size) {
      const href = URL.createObjectURL(new Blob(file.pieces, { type: "application/octet-stream" }));
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 600_000);
      file.pieces = null;
    }
  }
  setStateValue("received", [id, file.received]);
}
