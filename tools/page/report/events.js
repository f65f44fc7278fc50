// The values that the program recorded, and the contexts of the event that is picked.
'use strict';
{
    /** @type {Column<EventValues>[]} */
    const statistics = [
        {name: 'Count', format: count, value: row => row.count},
        {name: 'Mean', format: number, value: row => row.mean},
        {name: 'Deviation', format: number, value: row => row.stddev},
        {name: 'Min', format: number, value: row => row.min},
        {name: 'Max', format: number, value: row => row.max},
        {name: 'Ranks', format: count, value: row => row.ranks},
    ];

    /** @param {UserEvent} event */
    function contexts(event) {
        return event.contexts.length > 0 && card(event.name, 'By the call path that recorded it',
            table(event.contexts, [{name: 'Call path', value: row => row.path || 'the top level'},
                ...statistics], {noun: 'call path', sortBy: 1}),
            leftOutNote(event.contexts_left_out, 'call path', 'with the fewest values'));
    }

    registerView({
        id: 'events', title: 'Events', group: 'Code', order: 13,
        lacks: () => report.events.length ? null :
            'The program recorded no event. It can, with perigee_event().',
        draw: () => listWithDetail(report.events.find(event => event.contexts.length) ?? report.events[0],
            contexts, picking => card('Values that the program recorded',
                'Over all threads and ranks, in its own units',
                table(report.events, [{name: 'Event', value: row => row.name}, ...statistics],
                    {...picking, noun: 'event'}),
                leftOutNote(report.events_left_out, 'event', 'with the fewest values'))),
    });
}
