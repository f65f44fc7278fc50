// What the pages of a comparison, a scaling study and the dashboard share.
'use strict';

/** For a figure of a run, whose unit may be any symbol.
 * @param {string} unit @returns {Format} */
function formatOfUnit(unit) {
    return unit === 'fraction' ? share : formats[unit] ?? ifMeasured(value => `${number(value)} ${unit}`);
}
