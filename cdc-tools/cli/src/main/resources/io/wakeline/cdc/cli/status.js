"use strict";

const INTERVAL_MS = 2000;
const TIMEOUT_MS = 5000;

async function refresh() {
  try {
    const response = await fetch(location.pathname, {signal: AbortSignal.timeout(TIMEOUT_MS)});
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok || !page.getElementById("lost")) {
      throw new Error("The answer is not the status page");
    }
    // Replacing the content would drop the selection of someone who is copying a command.
    if (getSelection().isCollapsed) {
      document.querySelector("main").replaceWith(page.querySelector("main"));
    }
    document.title = page.title;
    document.getElementById("lost").hidden = true;
  } catch {
    document.title = "No answer · Wakeline";
    document.getElementById("lost").hidden = false;
  }
  setTimeout(refresh, INTERVAL_MS);
}

setTimeout(refresh, INTERVAL_MS);
