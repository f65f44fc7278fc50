// Groups of regions, and the members of the one that is picked.
'use strict';
{
    /** @param {Group} group */
    const nameOf = group => group.name || 'In no group';

    /** @param {Group} group */
    function members(group) {
        const rows = group.regions.flatMap(number => report.regions[number] ?? []);
        return card(nameOf(group), `Its regions, with shares of its exclusive ${metric.name}`,
            table(rows, [{name: 'Region', value: row => row.name, draw: regionLink},
                ...profileColumns(rows, metric.of(group, 'exclusive'), row => regionColour(row.region))],
            {noun: 'region', sortBy: 1, step: 10}),
            leftOutNote(group.regions.length - rows.length, 'region'));
    }

    function draw() {
        const groups = heaviestFirst(report.groups, group => metric.of(group, 'exclusive'));
        return listWithDetail(groups[0], members, picking => card(
            `Groups by exclusive ${metric.name}`,
            "Shares are of all ranks' threads. A region counts in each of its groups.",
            table(groups, [{name: 'Group', value: nameOf},
                ...profileColumns(groups, metric.total, group =>
                    report.regions[group.regions[0]]?.mpi ? 'orange' : 'blue')],
            {...picking, noun: 'group', sortBy: 1}),
            leftOutNote(report.groups_left_out, 'group')));
    }

    registerView({id: 'groups', title: 'Groups', group: 'Code', order: 12, draw,
        controls: metricChooser,
        lacks: () => report.groups.length ? null : NO_REGIONS});
}
