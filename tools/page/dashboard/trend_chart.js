// One measure of a series over its revisions, with each lasting change flagged.
'use strict';

const FLAG_ROW = 24;

/** A Chart.js plug-in. Flags fly above the plot; those that would touch take turns on two rows.
 * @param {RunSeries} series @param {Change[]} changes */
function changeMarks(series, changes) {
    /** @param {any} drawn */
    function beforeDatasetsDraw({ctx, chartArea: area, scales: {x, y}}) {
        const ends = [-Infinity, -Infinity];
        ctx.save();
        ctx.font = `600 12px ${Chart.defaults.font.family}`;
        ctx.textBaseline = 'middle';
        for (const [i, change] of changes.entries()) {
            const {from, at, before, after} = change, tone = toneOf(change);
            const to = changes[i + 1]?.at ?? series.revisions.length;
            const text = [shortened(revisionOf(firstRunAt(series, at)), 16),
                signed(after / before - 1, share), shortened(change.causes[0]?.region ?? '', 20),
            ].join('   ').trim();
            const width = ctx.measureText(text).width + 14, place = x.getPixelForValue(at);
            const left = Math.min(place - 0.75, area.right - width);
            const row = ends.findIndex(end => end < left);
            const top = area.top - FLAG_ROW * (row + 1);
            ctx.fillStyle = colourOf(`${tone}-wash`);
            ctx.fillRect(place, y.getPixelForValue(before), x.getPixelForValue(to - 1) - place,
                y.getPixelForValue(after) - y.getPixelForValue(before));
            ctx.fillStyle = colourOf('grey');
            ctx.fillRect(x.getPixelForValue(from), y.getPixelForValue(before) - 0.5,
                x.getPixelForValue(to - 1) - x.getPixelForValue(from), 1);
            ctx.fillStyle = colourOf(tone);
            ctx.fillRect(place - 0.75, top, 1.5, area.bottom - top);
            if (row < 0)
                continue;
            ends[row] = left + width;
            ctx.fillRect(left, top, width, 20);
            ctx.fillStyle = colourOf('surface');
            ctx.fillText(text, left + 7, top + 11);
        }
        ctx.restore();
    }
    return {id: 'changes', beforeDatasetsDraw};
}

/** A click on a revision opens its first run.
 * @param {RunSeries} series @param {MeasureName} name @param {number} height */
function trendChart(series, name, height) {
    const {title, format, colour} = MEASURES[name], {revisions} = series;
    const changes = series.changes.filter(change => change.measure === name);
    const marks = revisions.map((_, i) => changes.find(change => change.at === i));
    const values = revisions.map(revision => revision.values[name]);
    const labels = revisions.map((_, i) => shortened(revisionOf(firstRunAt(series, i)), 16));
    const low = least(values), high = greatest(values), room = Math.max((high - low) / 4, high / 20);
    const x = {title: 'Revision'}, y = {title, format};
    const datasets = [{
        label: title, colour, data: values, spanGaps: true, borderWidth: 2, pointBorderWidth: 0,
        borderJoinStyle: 'round',
        borderColor: colourOf(colour), backgroundColor: colourOf(colour), pointHoverRadius: 6,
        pointRadius: marks.map(mark => mark ? 5.5 : revisions.length > 80 ? 0 : 3),
        pointBackgroundColor: marks.map(mark => colourOf(mark ? toneOf(mark) : colour)),
    }];
    /** @param {any[]} items */
    function footer([{dataIndex: at}]) {
        const all = measured(revisions[at].runs.map(run => site.runs[run].values[name]));
        const cause = marks[at]?.causes[0];
        return [all.length > 1 &&
            `Median of ${all.length} runs, ${format(least(all))} to ${format(greatest(all))}`,
        marks[at] && `A lasting change begins${cause ? `, in ${shortened(cause.region, 40)}` : ''}`,
        ].filter(Boolean);
    }
    const figure = chart('line', {labels, datasets}, {x, y, height}, {
        scales: {x: scaleOf(x, {offset: true}), y: scaleOf(y, {suggestedMin: Math.max(low - room, 0),
            suggestedMax: Math.min(high + room, name === 'efficiency' ? 1 : Infinity)})},
        callbacks: {label: valueLabel(y), footer, title: (/** @type {any[]} */ [{dataIndex: at}]) =>
            `${labels[at]}  ${dateOf(firstRunAt(series, at))}`},
    });
    const {configuration} = /** @type {any} */ (waitingCharts[waitingCharts.length - 1]);
    configuration.plugins = [changeMarks(series, changes)];
    configuration.options.layout = {padding: {top: FLAG_ROW * Math.min(changes.length, 2)}};
    configuration.options.onClick = (/** @type {Event} */ _, /** @type {any[]} */ [point]) => {
        if (point)
            location.hash = `runs/${firstRunAt(series, point.index).id}`;
    };
    return figure;
}
