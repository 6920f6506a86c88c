// Times, by the server's clock: it is the one that ends credentials.

import { element } from "./dom.js";

let skew = 0;

/** @type {(serverTime: string) => void} */
export function setClock(serverTime) {
  skew = Date.parse(serverTime) - Date.now();
}

/** @type {() => number} */
export const now = () => Date.now() + skew;

/** @type {(time: number) => string} */
export function clockTime(time) {
  const isToday = new Date(time).toDateString() === new Date(now()).toDateString();
  return new Date(time).toLocaleString(undefined, { weekday: isToday ? undefined : "short", hour: "numeric", minute: "2-digit" });
}

/** @type {(time: number) => string} */
function fromNow(time) {
  const ahead = time - now();
  const minutes = Math.round(Math.abs(ahead) / 60_000);
  // A few seconds ahead is the error in our reading of the server's clock.
  if (minutes === 0) return ahead > 5000 ? "in seconds" : "just now";
  if (minutes >= 24 * 60) return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
  const span = [minutes >= 60 && `${Math.floor(minutes / 60)} h`, minutes % 60 > 0 && `${minutes % 60} min`].filter(Boolean).join(" ");
  return ahead > 0 ? `in ${span}` : `${span} ago`;
}

/** @type {(time: string) => HTMLElement} */
export function timeElement(time) {
  return element("time", { datetime: time, title: new Date(time).toLocaleString() }, fromNow(Date.parse(time)));
}

/** @type {() => void} */
export function refreshTimes() {
  for (const time of document.querySelectorAll("time")) time.textContent = fromNow(Date.parse(time.dateTime));
}
