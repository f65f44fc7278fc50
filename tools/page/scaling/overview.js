// The whole run at each size: speed-up, time and POP's efficiencies.
'use strict';

function factorTable() {
    return h('div', 'scroller', h('table', 'factors',
        h('thead', {}, h('tr', {}, h('th', {scope: 'col'}, sizeHeading),
            study.sizes.map(size => h('th', {scope: 'col', class: 'figure'}, size.label)))),
        h('tbody', {}, study.efficiencies.map(({label, depth, values, low}) => h('tr', {},
            h('th', {scope: 'row', style: `padding-left: ${8 + 20 * depth}px`}, label),
            values.map((value, i) => h('td', `figure ${value == null ? 'absent' : low[i] ? 'bad' : ''}`,
                fraction(value))))))));
}

function speedUpChart() {
    const ideal = study.sizes.map(size => size.ideal_speed_up);
    const measuredSpeedUp = study.sizes.map(size => size.speed_up);
    const afterBuildTicks = (/** @type {any} */ axis) => {
        axis.ticks = [...new Set(ideal)].map(value => ({value}));
    };
    const all = [...ideal, ...measuredSpeedUp];
    return sizeChart([{label: 'measured', colour: 'blue', points: atSizes(measuredSpeedUp)},
        {label: 'ideal', colour: 'grey', isDashed: true, points: atSizes(ideal)}],
    {title: 'Speed-up', format: number, min: least(all), max: greatest(all)},
    {type: 'logarithmic', afterBuildTicks});
}

function sizeTable() {
    const hasRepeats = study.sizes.some(size => size.runs.length > 1);
    return table(study.sizes, [
        {name: sizeHeading, value: size => size.label},
        {name: 'Runs', value: size => size.runs.join(', ')},
        {name: 'Time', format: seconds, value: size => size.elapsed_s.mean},
        hasRepeats && {name: 'Least', format: seconds, value: size => size.elapsed_s.min},
        hasRepeats && {name: 'Most', format: seconds, value: size => size.elapsed_s.max},
        {name: 'Speed-up', format: fraction, value: size => size.speed_up},
        {name: 'Of ideal', format: share, value: size => size.speed_up / size.ideal_speed_up},
    ], {noun: 'size'});
}

registerView({id: 'overview', title: 'Overview', group: 'Scaling', order: 1, draw: () => [
    ...study.warnings.map(warning => h('p', 'flag warning', warning)),
    h('section', 'card', h('p', 'verdict', study.headline), study.guess && note(study.guess)),
    columns(
        card(study.kind === 'weak' ? 'Scaled speed-up' : 'Speed-up',
            'Against the smallest size. Both axes are logarithmic.', speedUpChart()),
        card('Time', modelCaption(study.model),
            modelChart(study.sizes.map(size => size.elapsed_s.mean), study.model),
            study.prediction && note(study.prediction.text))),
    card('Efficiencies', 'By the POP model: each is the product of those under it. The low ones are marked.',
        factorTable()),
    ...study.figures.map(({key, unit, values}) => card(key, 'The mean of the runs of each size',
        sizeChart([{label: key, colour: 'purple', points: atSizes(values)}],
            {title: key, format: formatOfUnit(unit)}, {beginAtZero: true}))),
    card('Sizes', null, sizeTable(), study.notes.map(text => note(text))),
]});
