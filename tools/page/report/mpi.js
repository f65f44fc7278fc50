// MPI's functions, and the places that call them.
'use strict';
{
    const functions = regions.filter(region => region.mpi);
    const whole = sum(functions.map(region => metrics[0].of(region, 'inclusive')));

    /** @template {{ranks: number, calls: number, bytes_sent: number}} R
     * @param {(row: R) => Spread | null} time @returns {Column<R>[]} */
    function figures(time) {
        return [
            {name: 'Of MPI', format: share, colour: () => 'orange',
                value: row => ratio((time(row)?.mean ?? 0) * row.ranks, whole)},
            {name: 'Mean', format: seconds, value: row => time(row)?.mean},
            {name: 'Max', format: seconds, value: row => time(row)?.max},
            {name: 'Calls', format: count, value: row => row.calls},
            {name: 'Sent', format: bytes, value: row => row.bytes_sent},
        ];
    }

    /** @param {Traffic} traffic */
    function sitesCard({sites, sites_left_out: leftOut}) {
        /** @param {Traffic['sites'][0]} site */
        const line = site => site.line ? `${site.file?.replace(/.*\//, '')}:${site.line}` : '';
        return card('Call sites', 'Times are of a rank that called from there; calls and bytes are of all',
            table(sites, [
                {name: 'Function', value: row => row.name, draw: row => h('span', 'unbroken', row.name)},
                {name: 'Called from', value: row => `${row.function} ${line(row)}`, draw: row =>
                    [row.function, ' ', h('span', {class: 'caption', title: row.file}, line(row))]},
                ...figures((/** @type {Traffic['sites'][0]} */ row) => row.time_s),
            ], {noun: 'call site', sortBy: 2, step: 12}),
            leftOutNote(leftOut, 'call site'));
    }

    registerView({
        id: 'mpi', title: 'MPI calls', group: 'Parallelism', order: 22,
        lacks: () => report.mpi ? null : 'No MPI call was measured.',
        draw: () => [card('Functions', 'Times are of a rank that called it; calls and bytes are of all. ' +
            'Shares are of all the MPI calls that were timed.',
        table(functions, [{name: 'Function', value: row => row.name, draw: regionLink},
            ...figures((/** @type {Region} */ row) => row.inclusive_s),
            {name: 'Received', format: bytes, value: row => row.bytes_received},
        ], {noun: 'function', sortBy: 1, step: 8})), report.mpi && sitesCard(report.mpi)],
    });
}
