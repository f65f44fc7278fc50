// The opening view: what changed, and where every series stands.
'use strict';
{
    const SPARK = {width: 150, height: 28, margin: 4, revisions: 60};

    /** The latest times. Its scale spans at least a fifth of them, so that noise looks like noise.
     * @param {RunSeries} series */
    function sparkline({revisions, changes}) {
        const {width, height, margin} = SPARK, from = Math.max(revisions.length - SPARK.revisions, 0);
        const times = revisions.slice(from).map(revision => revision.values.time);
        const middle = (least(times) + greatest(times)) / 2;
        const range = Math.max(greatest(times) - least(times), middle / 5) || 1;
        /** @param {number} i */
        const place = i => ({cx: margin + (width - 2 * margin) * i / Math.max(times.length - 1, 1),
            cy: height / 2 - (height - 2 * margin) * ((times[i] ?? middle) - middle) / range});
        const points = times.flatMap((time, i) => time == null ? [] : Object.values(place(i)));
        return svg('svg', {class: 'spark', width, height, 'aria-hidden': 'true'},
            svg('polyline', {points: points.join(' ')}),
            changes.filter(change => change.measure === 'time' && change.at >= from).map(change =>
                svg('circle', {...place(change.at - from), r: 3.5, class: toneOf(change)})));
    }

    /** The newest time against the level before it: a hint of a change that has not lasted yet.
     * @param {RunSeries} series */
    function latestMove({revisions, changes}) {
        const since = greatest([0, ...changes.map(change => change.measure === 'time' ? change.at : 0)]);
        const times = measured(revisions.slice(since).map(revision => revision.values.time));
        const latest = times.pop(), level = times.slice(-site.rule.level).sort((a, b) => a - b);
        const middle = (level.length - 1) / 2;
        const move = ratio(latest, mean([level[Math.floor(middle)], level[Math.ceil(middle)]]));
        return move && move - 1;
    }

    const changes = sortedSeries.flatMap(series => series.changes.map(change =>
        ({series, change, run: firstRunAt(series, change.at)})))
        .sort((a, b) => naturalOrder.compare(b.run.start, a.run.start));

    function changesCard() {
        return card('Lasting changes', 'Each at the revision where it began, the newest first',
            changes.length === 0 ? h('p', 'absent', 'None is found.') : table(changes, [
                {name: 'Change', value: ({change}) => `${change.measure} ${toneOf(change)}`,
                    draw: ({change}) => changeBadge(change)},
                {name: 'Series', value: ({series}) => seriesName(series),
                    draw: ({series}) => viewLink('trends', series.id, seriesName(series))},
                {name: 'Revision', value: ({run}) => run.revision,
                    draw: ({run}) => h('code', {}, revisionOf(run))},
                {name: 'First run', value: ({run}) => dateOf(run)},
                {name: 'Region', value: ({change}) => change.causes[0]?.region, draw: ({change}) =>
                    change.causes[0]?.region ?? h('span', 'absent', 'not known')},
            ], {noun: 'change', step: 10}), ruleNote());
    }

    /** @param {string} application */
    function applicationCard(application) {
        return card(application, 'At the newest revision',
            table(sortedSeries.filter(series => series.application === application), [
                {name: 'Benchmark', value: benchmarkOf,
                    draw: series => viewLink('trends', series.id, benchmarkOf(series))},
                {name: 'Machine', value: machineOf},
                {name: 'Size', value: sizeOf},
                {name: 'Time over revisions', value: series => series.revisions.length, draw: sparkline},
                {name: 'Against the usual', value: series => latestMove(series) ?? 'too few revisions',
                    format: move => signed(move ?? 0, share),
                    meaning: 'The newest time, against the median of those before it'},
                ...measureColumns((/** @type {RunSeries} */ {revisions}) =>
                    revisions[revisions.length - 1]?.values),
            ], {noun: 'benchmark'}));
    }

    function draw() {
        const worse = changes.filter(({change}) => toneOf(change) === 'bad');
        const better = changes.filter(one => !worse.includes(one));
        const leftOut = site.runs.filter(run => run.left_out).length;
        /** @param {string} label @param {typeof changes} list */
        const tally = (label, list) => ({label, value: count(list.length),
            detail: list[0] && `the latest at ${revisionOf(list[0].run)}`});
        const revisions = new Set(site.runs.map(run => run.revision ?? run.id));
        return [tiles([tally('Regressions', worse), tally('Improvements', better),
            {label: 'Revisions', value: count(revisions.size)},
            {label: 'Runs', value: count(site.runs.length),
                detail: leftOut ? `${count(leftOut)} did not complete` : null}]),
        changesCard(), ...[...new Set(sortedSeries.map(one => one.application))].map(applicationCard)];
    }

    registerView({id: 'overview', title: 'Overview', group: 'History', order: 10, draw});
}
