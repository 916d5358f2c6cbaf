// A button that puts its text on the clipboard.
export default function ({ data, parentElement }) {
  const button = parentElement.querySelector("button") ?? parentElement.appendChild(document.createElement("button"));
  button.textContent = data.label;
  button.style.cssText = `font: inherit; font-size: 0.875rem; color: inherit; background: none; cursor: pointer; min-height: 2.5rem;
    padding: 0 0.75rem; border: 1px solid var(--st-border-color); border-radius: var(--st-base-radius)`;
  button.onclick = () => {
    // Unlike navigator.clipboard, this works without HTTPS too.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", data.text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill, { once: true });
    button.textContent = document.execCommand("copy") ? "Copied" : "Select the text to copy it";
    setTimeout(() => (button.textContent = data.label), 2000);
  };
}
