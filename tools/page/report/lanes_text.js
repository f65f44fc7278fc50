// What the lanes say in words: the tooltip, and what the page has merged or left out.
'use strict';

/** @param {Lane} lane */
function laneName({rank, thread}) {
    return thread ? `Rank ${rank}, thread ${thread}` : `Rank ${rank}`;
}

/** @param {Trace} trace @param {Lane} lane @param {number} piece @param {number} whole Its span's time. */
function pieceLines(trace, lane, piece, whole) {
    const {key, label, colour} = trace.activities[lane.activities[piece]];
    const [name, around] = trace.packed.places[lane.places[piece] - 1] ?? [];
    const late = lane.lateRanks[piece];
    const place = name === null && key === 'program' ? 'Outside all regions' : name !== label && name;
    return h('li', {}, swatch(colour), h('strong', {}, late < 0 ? label : `Waiting for rank ${late}`),
        lane.merged[piece] > 0 && ` ${share(lane.times[piece] / whole)}`,
        (place || around) && h('p', {}, [place, around && `inside ${around}`].filter(Boolean).join(', ')));
}

/** Nothing, past the lane's end.
 * @param {Trace} trace @param {number} number Of the lane. @param {number} time @returns {Child[]} */
function spanDescription(trace, number, time) {
    const lane = trace.lanes[number], span = spanAt(lane, time);
    if (span + 1 >= lane.starts.length)
        return [];
    const from = lane.starts[span], to = lane.starts[span + 1], first = lane.firsts[span];
    const pieces = Array.from({length: lane.firsts[span + 1] - first}, (_, i) => first + i);
    const received = trace.arrows.filter(one => one.toLane === number && one.to > from && one.to <= to);
    const senders = [...new Set(received.map(one => trace.lanes[one.fromLane].rank))];
    return [
        h('p', {}, `${laneName(lane)}: `, h('strong', {}, nanoseconds(to - from)),
            ` from ${momentText(from, (to - from) / 100)}`),
        lane.merged[first] > 0 && h('p', {}, 'Short events, merged:'),
        h('ul', {}, heaviestFirst(pieces, piece => lane.times[piece])
            .map(piece => pieceLines(trace, lane, piece, to - from))),
        !lane.merged[first] && received.length > 0 && h('p', {},
            `Received ${bytes(sum(received.map(one => one.bytes)))} from ` +
            (senders.length > 1 ? plural(senders.length, 'rank') : `rank ${senders[0]}`)),
        trace.legs.some(leg => leg.lane === number && leg.from <= time && time < leg.to) &&
            h('p', {}, 'On the critical path'),
    ];
}

/** @param {Trace} trace */
function lanesNotes({packed, arrows, lanes}) {
    const cuts = [
        packed.grain_ns > 0 && `Events shorter than ${nanoseconds(packed.grain_ns)} are merged into ` +
            'spans that keep the share of each colour; longer ones are exact.',
        packed.ranks_left_out > 0 && `Of ${plural(lanes.length + packed.ranks_left_out, 'rank')}, ` +
            `${count(lanes.length)} have a lane: those with the most of the critical path, and ` +
            'others at even steps.',
        packed.threads_left_out > 0 && `It leaves out ${plural(packed.threads_left_out, 'thread')}; ` +
            "--rank shows one rank's.",
        packed.messages > arrows.length && `Of ${plural(packed.messages, 'message')}, the ` +
            `${count(arrows.length)} that were received in the longest calls have an arrow.`,
        packed.leg_grain_ns > 0 && 'Parts of the critical path shorter than ' +
            `${nanoseconds(packed.leg_grain_ns)} are joined, in the lane of the longest.`,
    ].filter(Boolean);
    return [...packed.caveats.map(text => note(`${capitalised(text)}.`)),
        cuts.length > 0 && note(`The page is kept small. ${cuts.join(' ')} `,
            h('code', {}, 'perigee export --format perfetto'), ' has every event; so has the page of ' +
            'a run with a short enough ', h('code', {}, '--trace-window'), '.')];
}
