// Writes a letter to each address of a mailing list. It drops repeated addresses in a slow way,
// which docs/guides/compare.md finds.

/** @param {string} address */
function normalise(address) {
  return address.trim().toLowerCase();
}

/** @param {string[]} addresses */
function withoutRepeats(addresses) {
  /** @type {string[]} */
  const kept = [];
  for (const address of addresses) {
    if (!kept.includes(address)) kept.push(address);
  }
  return kept;
}

/** @param {string} address */
function letter(address) {
  return JSON.stringify({ to: address, body: `Dear ${address.split("@")[0]}, `.repeat(40) });
}

function send() {
  const all = Array.from({ length: 6000 }, (_, i) => normalise(` Reader${i % 5000}@Example.org`));
  return withoutRepeats(all).map(letter);
}

console.log(send().length, "letters");
