// A trace's lanes, unpacked, and what lies in them at a time.
'use strict';

/** By the keys in tools/trace/spans.h.
 * @type {Record<string, [string, string]>} */
const ACTIVITY_LOOKS = {
    first_region: ['', 'sky'], second_region: ['', 'green'], third_region: ['', 'purple'],
    program: ['The program', 'blue'],
    files: ['Files', 'muted'],
    openmp_wait: ['OpenMP waits', 'grey'],
    other_mpi: ['Starting, ending and other MPI', 'sand'],
    collective: ['Collectives', 'yellow'],
    point_to_point: ['Point to point', 'orange'],
    polling: ['Polling', 'clay'],
    waiting: ['Waiting for another rank', 'vermilion'],
    flush: ['Perigee writing the trace', 'text'],
    idle: ['Thread outside regions', 'accent-wash'],
    untraced: ['Not traced', 'ground'],
};

/** @param {Packed} text */
function unpackNumbers(text) {
    const values = new Uint8Array(128), numbers = new Float64Array(text.length);
    [...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/']
        .forEach((digit, value) => values[digit.charCodeAt(0)] = value);
    let length = 0;
    for (let i = 0, weight = 1; i < text.length; i++) {
        const value = values[text.charCodeAt(i)];
        numbers[length] += weight * (value % 32);
        weight = value < 32 ? 1 : 32 * weight;
        length += Number(value < 32);
    }
    return numbers.subarray(0, length);
}

/** Adds its times to those of the activities.
 * @param {PackedLanes['threads'][0]} packed @param {Activity[]} kinds @returns {Lane} */
function unpackLane({rank, thread, pieces: text}, kinds) {
    const numbers = unpackNumbers(text), most = Math.ceil(numbers.length / 2) + 1;
    const starts = new Float64Array(most), firsts = new Uint32Array(most);
    const times = new Float64Array(most), activities = new Uint8Array(most);
    const places = new Uint16Array(most), lateRanks = new Int32Array(most);
    const merged = new Uint8Array(most);
    let spans = 0;
    for (let i = 0, piece = 0, now = 0; i < numbers.length; piece++) {
        const form = numbers[i] % 3, code = Math.floor(numbers[i++] / 3);
        const kind = kinds[activities[piece] = code % kinds.length];
        places[piece] = Math.floor(code / kinds.length);
        merged[piece] = form;
        now += times[piece] = numbers[i++];
        kind.time += times[piece];
        lateRanks[piece] = kind.key === 'waiting' ? numbers[i++] - 1 : -1;
        if (form < 2) {
            starts[++spans] = now;
            firsts[spans] = piece + 1;
        }
    }
    return {rank, thread, starts: starts.subarray(0, spans + 1), firsts, times, activities, places,
        lateRanks, merged};
}

/** @param {PackedLanes} packed @returns {Trace} */
function unpackTrace(packed) {
    const hasRegions = packed.activities[0].region != null;
    const activities = packed.activities.map(({key, region}) => {
        const [label, colour] = ACTIVITY_LOOKS[key];
        return {key, colour, time: 0,
            label: region ?? (key === 'program' && hasRegions ? 'The rest of the program' : label)};
    });
    const arrows = [], legs = [];
    const sent = unpackNumbers(packed.arrows), path = unpackNumbers(packed.legs);
    for (let i = 0, to = 0; i < sent.length; i += 5) {
        to += sent[i + 2];
        arrows.push({fromLane: sent[i], toLane: sent[i + 1], from: to - sent[i + 3], to,
            bytes: sent[i + 4]});
    }
    for (let i = 0, to = 0; i < path.length; i += 3) {
        to += path[i + 1] + path[i + 2];
        legs.push({lane: path[i], from: to - path[i + 2], to});
    }
    const lanes = packed.threads.map(thread => unpackLane(thread, activities));
    const end = Math.max(packed.end_ns, 1), first = least(lanes.map(lane =>
        activities[lane.activities[0]].key === 'untraced' ? lane.starts[1] : 0));
    return {packed, activities, arrows, legs, lanes, start: first < end ? first : 0, end};
}

/** The span that holds this time; past the lane's end, the number of spans.
 * @param {Lane} lane @param {number} time */
function spanAt({starts}, time) {
    let low = 0, high = starts.length - 1;
    while (low < high) {
        const middle = (low + high + 1) >> 1;
        if (starts[middle] <= time)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/** Cuts a stretch of a lane into equal columns, and adds each activity's share of each to `shares`,
 * which has `kinds` numbers for a column.
 * @param {Lane} lane @param {number} from @param {number} to
 * @param {Float32Array} shares @param {number} kinds */
function addLaneShares(lane, from, to, shares, kinds) {
    const {starts, firsts, times, activities} = lane;
    const width = shares.length / kinds, scale = width / (to - from);
    for (let span = spanAt(lane, from); span + 1 < starts.length && starts[span] < to; span++) {
        const left = Math.max((starts[span] - from) * scale, 0);
        const right = Math.min((starts[span + 1] - from) * scale, width);
        const length = starts[span + 1] - starts[span];
        for (let column = Math.floor(left); column < right; column++) {
            const weight = (Math.min(right, column + 1) - Math.max(left, column)) / length;
            for (let piece = firsts[span]; piece < firsts[span + 1]; piece++)
                shares[column * kinds + activities[piece]] += weight * times[piece];
        }
    }
}

/** A time since the start, with the digits that tell it from one `step` away.
 * @param {number} time @param {number} step @param {number} [latest] Decides the unit. */
function momentText(time, step, latest = time) {
    const unit = Math.min(Math.floor(Math.log10(Math.max(latest, 1)) / 3), 3);
    const decimals = Math.max(3 * unit - Math.floor(Math.log10(Math.max(step, 1))), 0);
    return `${(time / 1000 ** unit).toFixed(decimals)} ${['ns', 'µs', 'ms', 's'][unit]}`;
}

/** @param {number} time */
function nanoseconds(time) {
    return seconds(time / 1e9);
}
