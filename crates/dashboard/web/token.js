// The token. It is never written to disk: a tab keeps it while it is open, and gives it to the dashboard's other tabs.

import { find } from "./dom.js";

const [tabs, input] = [new BroadcastChannel("token"), find("token", HTMLInputElement)];

/** @type {(token: string) => void} */
export function keepToken(token) {
  sessionStorage.token = token;
  tabs.postMessage(token);
}

/** Calls `onChange` whenever this tab gets or loses its token. @type {(onChange: () => void) => void} */
export function watchToken(onChange) {
  // An empty message asks for the token.
  tabs.addEventListener("message", ({ data }) => {
    if (!data && sessionStorage.token) tabs.postMessage(sessionStorage.token);
    if (!data || sessionStorage.token) return;
    sessionStorage.token = data;
    onChange();
  });
  if (!sessionStorage.token) tabs.postMessage("");

  addEventListener("locked", () => {
    delete sessionStorage.token;
    find("refused", HTMLElement).textContent = "The server refused the token. It may have restarted since.";
    onChange();
    input.focus();
  });
  find("unlock", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    keepToken(input.value.trim().split("#token=").at(-1) ?? "");
    input.value = "";
    onChange();
  });
}
