// Languages' names and directions.

const NAMES = new Intl.DisplayNames("en", { type: "language" });
const RIGHT_TO_LEFT = ["Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"];

export const USUAL =
  "ar bg cs da de el en es fa fi fr he hi hu id it ja ko nb nl pl pt pt-BR ro ru sv tr uk vi zh".split(" ");

/** Lichen takes some codes that a browser does not. @param {string} code */
function localeOf(code) {
  try {
    return new Intl.Locale(code);
  } catch {
    return new Intl.Locale(code.split("-")[0] ?? code);
  }
}

/** @param {string} code */
export const nameOf = (code) => NAMES.of(localeOf(code).baseName) ?? code;

/** @param {{from: string, to: string}} pair */
export const pairName = ({ from, to }) => `${nameOf(from)} → ${nameOf(to)}`;

/**
 * An element's properties for a text. The language decides the direction, since a message may well begin with `%s`.
 * @param {string} code
 */
export function writtenIn(code) {
  const locale = localeOf(code);
  return { lang: locale.baseName, dir: RIGHT_TO_LEFT.includes(locale.maximize().script ?? "") ? "rtl" : "ltr" };
}
