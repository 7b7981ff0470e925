// Parses and evaluates random formulas for some seconds. Its recursion gives a large call tree.
'use strict';

let seed = 1;
function random(below) {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
}

function invent(depth) {
    if (depth === 0 || random(6) === 0) return String(1 + random(99));
    const text = invent(depth - 1) + '+-*/'[random(4)] + invent(depth - 1);
    return random(2) ? `(${text})` : text;
}

function atom(tokens) {
    const token = tokens.pop();
    if (token !== '(') return Number(token);
    const value = sum(tokens);
    tokens.pop();
    return value;
}

function product(tokens) {
    let value = atom(tokens);
    while (tokens.at(-1) === '*' || tokens.at(-1) === '/')
        value = tokens.pop() === '*' ? value * atom(tokens) : value / atom(tokens);
    return value;
}

function sum(tokens) {
    let value = product(tokens);
    while (tokens.at(-1) === '+' || tokens.at(-1) === '-')
        value = tokens.pop() === '+' ? value + product(tokens) : value - product(tokens);
    return value;
}

const results = [];
for (const end = Date.now() + 1000 * Number(process.argv[2]); Date.now() < end;)
    results.push({value: sum(invent(12).match(/\d+|./g).reverse())});
console.log(results.length);
