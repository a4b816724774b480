// Numbers as people read them.

/** @type {(value: number, decimals?: number) => string} */
export const number = (value, decimals = 0) => value.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });

/** @type {(values: number[]) => number} */
export const sum = (values) => values.reduce((all, value) => all + value, 0);

/** @type {(count: number) => string} */
export function bytes(count) {
  const step = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), 4);
  const value = count / 1024 ** step;
  return `${number(value, step && value < 10 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][step]}`;
}

/** @type {(seconds: number) => string} */
export function duration(seconds) {
  if (seconds < 120) return `${number(seconds)} s`;
  if (seconds < 7200) return `${number(seconds / 60)} min`;
  return seconds < 172800 ? `${number(seconds / 3600)} h` : `${number(seconds / 86400)} days`;
}

/** The local time of day. @type {(milliseconds: number) => string} */
export const time = (milliseconds) => new Date(milliseconds).toLocaleTimeString("en-GB");

/** The local date and time. @type {(milliseconds: number) => string} */
export const date = (milliseconds) => new Date(milliseconds).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
