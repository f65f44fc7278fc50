// Charts, through Chart.js. Colours are named, and come from the style sheet's current theme.
'use strict';

/** Okabe and Ito's colours, which people with colour blindness can tell apart. */
const COOL_COLOURS = ['blue', 'green', 'sky', 'purple'];
const WARM_COLOURS = ['orange', 'vermilion', 'yellow'];
const ALL_COLOURS = ['blue', 'orange', 'green', 'purple', 'sky', 'vermilion', 'yellow'];

/** @typedef {{title: string, format?: Format, min?: number, max?: number}} Axis */
/** @typedef {{label: string, colour: string, values: Measure[]}} Series */

/** Those that wait to be in the document, where they learn their size.
 * @type {{canvas: HTMLCanvasElement, configuration: object}[]} */
let waitingCharts = [];

/** @param {string} name */
function colourOf(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** Draws the charts that have entered the document, and frees those that have left it. */
function settleCharts() {
    for (const drawn of Object.values(Chart.instances)) {
        if (!drawn.canvas.isConnected)
            drawn.destroy();
    }
    const due = waitingCharts.filter(({canvas}) => canvas.isConnected);
    waitingCharts = waitingCharts.filter(({canvas}) => !canvas.isConnected);
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Chart.defaults.color = colourOf('muted');
    for (const {canvas, configuration} of due)
        new Chart(canvas, configuration);
}

/** @param {Axis} axis @param {object} [more] */
function scaleOf({title, format, min, max}, more) {
    /** @param {number} value */
    const callback = value => format?.(value).replace(/(\.\d*[1-9])0+(?!\d)|\.0+(?!\d)/, '$1');
    return {
        min, max,
        title: {display: true, text: title},
        grid: {display: Boolean(format), color: colourOf('line'), drawBorder: false},
        ticks: {maxRotation: 0, autoSkipPadding: 16, includeBounds: max != null,
            ...format && {callback, maxTicksLimit: 7},
            ...(format === count || format === bytes) && {precision: 0}},
        ...more,
    };
}

/** Arrow keys move the tooltip along the first series.
 * @param {HTMLCanvasElement} canvas
 * @param {{data: unknown[]}[]} datasets */
function walkByKeys(canvas, datasets) {
    let index = -1;
    canvas.addEventListener('keydown', event => {
        const step = {ArrowLeft: -1, ArrowRight: 1}[event.key];
        const drawn = Object.values(Chart.instances).find(one => one.canvas === canvas);
        const length = greatest(datasets.map(set => set.data.length));
        if (!step || !drawn || length < 1)
            return;
        event.preventDefault();
        index = (Math.max(index, -step) + step + length) % length;
        drawn.tooltip.setActiveElements(datasets.flatMap((set, datasetIndex) =>
            index < set.data.length ? [{datasetIndex, index}] : []), {x: 0, y: 0});
        drawn.update();
    });
}

/**
 * @param {string} type
 * @param {{labels?: string[], datasets: {label: string, colour: string, data: unknown[]}[]}} data
 * @param {{x: Axis, y: Axis, height?: number}} frame
 * @param {{scales: object, callbacks: object, mode?: string}} options
 */
function chart(type, data, {x, y, height = 260}, {scales, callbacks, mode = 'index'}) {
    const canvas = h('canvas', {role: 'img', tabindex: 0,
        'aria-label': `${y.title} against ${x.title}; the arrow keys show the values`});
    waitingCharts.push({canvas, configuration: {type, data, options: {
        animation: false, maintainAspectRatio: false, scales,
        devicePixelRatio: Math.max(devicePixelRatio, 2),
        interaction: {mode, intersect: false},
        plugins: {legend: {display: false}, tooltip: {callbacks, padding: 10, boxPadding: 4}},
    }}});
    walkByKeys(canvas, data.datasets);
    return h('figure', {}, data.datasets.length > 1 && legend(data.datasets),
        h('div', {class: 'chart', style: `height: ${height}px`}, canvas));
}

/** @param {Axis} axis */
function valueLabel({format = number}) {
    return (/** @type {any} */ item) =>
        `${shortened(item.dataset.label, 60)}: ${format(item.parsed.y)}`;
}

/** Several series are stacked. `titles` head the tooltips, in place of the labels.
 * @param {{labels: string[], titles?: string[], series: Series[], x: Axis, y: Axis,
 *     height?: number, touching?: boolean}} bars */
function barChart(bars) {
    const {labels, titles = labels, series, x, y, touching = labels.length > 48} = bars;
    const datasets = series.map(({label, colour, values}) => ({
        label, colour, data: values, backgroundColor: colourOf(colour),
        categoryPercentage: 1, barPercentage: labels.length > 48 ? 1 : touching ? 0.95 : 0.7,
        maxBarThickness: touching ? undefined : 72,
    }));
    return chart('bar', {labels, datasets}, bars, {
        scales: {x: scaleOf(x, {stacked: true}), y: scaleOf(y, {stacked: true})},
        callbacks: {title: (/** @type {any[]} */ [item]) => titles[item.dataIndex],
            label: valueLabel(y)},
    });
}

/** A series that `isBound` is dashed.
 * @param {{at: number[], series: (Series & {isBound?: boolean})[], x: Axis, y: Axis,
 *     height?: number}} lines */
function lineChart(lines) {
    const {at, series, x, y} = lines;
    const datasets = series.map(({label, colour, values, isBound}) => ({
        label, colour, data: values.map((value, i) => ({x: at[i], y: value})),
        borderColor: colourOf(colour), backgroundColor: colourOf(colour),
        borderWidth: isBound ? 1.25 : 2.25, borderDash: isBound ? [4, 3] : [],
        pointRadius: at.length < 16 && !isBound ? 3 : 0,
    }));
    return chart('line', {datasets}, lines, {
        scales: {x: scaleOf(x, {type: 'linear', bounds: 'data'}), y: scaleOf(y, {beginAtZero: true})},
        callbacks: {label: valueLabel(y), title: (/** @type {any[]} */ [item]) =>
            `${x.title}: ${(x.format ?? number)(item.parsed.x)}`},
    });
}

/** Each group has a shape of its own, as well as a colour.
 * @param {{groups: {label: string, colour: string, points: {x: number, y: number,
 *     label: string}[]}[], x: Axis, y: Axis, height?: number}} plot */
function scatterChart(plot) {
    const shapes = ['circle', 'triangle', 'rect', 'rectRot'];
    const isCrowded = sum(plot.groups.map(group => group.points.length)) > 500;
    const datasets = plot.groups.map(({label, colour, points}, i) => ({
        label, colour, data: points, backgroundColor: `${colourOf(colour)}b0`, borderWidth: 0,
        pointStyle: shapes[i % shapes.length], pointRadius: isCrowded ? 2.5 : 6,
        pointHoverRadius: 8,
    }));
    return chart('scatter', {datasets}, plot, {
        mode: 'nearest',
        scales: {x: scaleOf(plot.x, {grace: '5%'}), y: scaleOf(plot.y, {grace: '5%'})},
        callbacks: {label: (/** @type {any} */ item) => `${item.raw.label}: ${item.dataset.label}`},
    });
}
