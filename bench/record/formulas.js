// Parses and evaluates random formulas for some seconds. Its recursion gives a large call tree.
'use strict';

const DURATION_MS = 3000;

let seed = 1;
/** @param {number} below */
function random(below) {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
}

/** @param {number} depth @returns {string} */
function invent(depth) {
    if (depth === 0 || random(6) === 0) return String(1 + random(99));
    const text = invent(depth - 1) + '+-*/'[random(4)] + invent(depth - 1);
    return random(2) ? `(${text})` : text;
}

/** @param {string[]} tokens @param {string} operators */
function isNext(tokens, operators) {
    return operators.includes(tokens[tokens.length - 1]);
}

/** @param {string[]} tokens @returns {number} */
function atom(tokens) {
    const token = tokens.pop();
    if (token !== '(') return Number(token);
    const value = sum(tokens);
    tokens.pop();
    return value;
}

/** @param {string[]} tokens @returns {number} */
function product(tokens) {
    let value = atom(tokens);
    while (isNext(tokens, '*/'))
        value = tokens.pop() === '*' ? value * atom(tokens) : value / atom(tokens);
    return value;
}

/** @param {string[]} tokens @returns {number} */
function sum(tokens) {
    let value = product(tokens);
    while (isNext(tokens, '+-'))
        value = tokens.pop() === '+' ? value + product(tokens) : value - product(tokens);
    return value;
}

const results = [];
for (const end = Date.now() + DURATION_MS; Date.now() < end;)
    results.push({value: sum([...invent(12).match(/\d+|./g) ?? []].reverse())});
console.log(results.length);
