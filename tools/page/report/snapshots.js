// The snapshots, and what happened on the way to the one that is picked.
'use strict';
{
    const {snapshots} = report;

    /** As --snapshot takes it.
     * @param {Snapshot} snapshot */
    function nameOf({name, occurrence}) {
        const isRepeated = snapshots.filter(other => other.name === name).length > 1;
        return name == null ? 'the end' : isRepeated ? `${name}#${occurrence}` : name;
    }

    /** @param {Snapshot} snapshot */
    function stageCard(snapshot) {
        return snapshot.regions.length > 0 && card(`On the way to ${nameOf(snapshot)}`,
            "Since the snapshot before. Figures are for a mean rank, and shares are of all ranks' threads.",
            table(snapshot.regions, [
                {name: 'Region', value: row => row.name, draw: regionLink},
                {name: 'Share', format: share, colour: row => regionColour(row.region),
                    value: row => ratio(row.exclusive_s, snapshot.thread_time_s)},
                {name: 'Exclusive', format: seconds, value: row => row.exclusive_s / snapshot.ranks},
                {name: 'Calls', format: count, value: row => row.calls / snapshot.ranks},
            ], {noun: 'region', sortBy: 1}),
            leftOutNote(snapshot.regions_left_out, 'region'));
    }

    registerView({
        id: 'snapshots', title: 'Snapshots', group: 'Over time', order: 32,
        lacks: () => snapshots.some(snapshot => snapshot.name != null) ? null :
            'The program took no snapshot. It can, with perigee_snapshot().',
        draw: () => listWithDetail(heaviestFirst(snapshots, one => one.elapsed_s?.mean)[0], stageCard,
            picking => card('From one snapshot to the next', 'Times are of a mean rank, and bytes of all',
                table(snapshots, [
                    {name: 'Snapshot', value: nameOf},
                    {name: 'Taken at', format: seconds, value: row => row.at_s?.mean},
                    {name: 'Since the one before', format: seconds, value: row => row.elapsed_s?.mean},
                    {name: 'Of that, in MPI', format: share, colour: () => 'orange',
                        value: row => ratio(row.in_mpi_s?.mean, row.elapsed_s?.mean)},
                    {name: 'Sent', format: bytes, value: row => row.bytes_sent},
                    {name: 'Ranks', format: count, value: row => row.ranks},
                ], {...picking, noun: 'snapshot'}),
                leftOutNote(report.snapshots_left_out, 'later snapshot', ''))),
    });
}
