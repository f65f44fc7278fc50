// Sums and bins. What was not measured counts in none of them.
'use strict';

/** @param {Measure[]} values @returns {number[]} */
function measured(values) {
    return values.flatMap(value => value == null || Number.isNaN(value) ? [] : [value]);
}

/** @param {Measure[]} values */
function sum(values) {
    return measured(values).reduce((total, value) => total + value, 0);
}

/** NaN if there are none.
 * @param {Measure[]} values */
function mean(values) {
    return sum(values) / measured(values).length;
}

/** @param {Measure[]} values */
function greatest(values) {
    return measured(values).reduce((a, b) => Math.max(a, b), -Infinity);
}

/** @param {Measure[]} values */
function least(values) {
    return measured(values).reduce((a, b) => Math.min(a, b), Infinity);
}

/** @param {Measure} part @param {Measure} whole */
function ratio(part, whole) {
    return part != null && whole ? part / whole : null;
}

/** @template T @param {T[]} items @param {(item: T) => Measure} weigh */
function heaviestFirst(items, weigh) {
    return [...items].sort((a, b) => (weigh(b) ?? 0) - (weigh(a) ?? 0));
}

/** At most `most` runs of neighbours, all but the last of one length.
 * @template T @param {T[]} items @param {number} most */
function runsOf(items, most) {
    const length = Math.ceil(items.length / most) || 1;
    return Array.from({length: Math.ceil(items.length / length)},
        (_, i) => items.slice(i * length, (i + 1) * length));
}

/** Bins of equal width, from the least value to the greatest.
 * @param {number[]} values */
function histogramOf(values) {
    const low = least(values), range = greatest(values) - low;
    const length = range > 0 ? Math.min(40, Math.max(8, Math.ceil(Math.sqrt(values.length)))) : 1;
    const bins = Array.from({length}, (_, i) =>
        ({from: low + range * i / length, to: low + range * (i + 1) / length, count: 0}));
    for (const value of values)
        bins[Math.min(length - 1, Math.floor(length * (value - low) / range) || 0)].count++;
    return bins;
}
