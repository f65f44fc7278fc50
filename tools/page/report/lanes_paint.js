// Draws lanes. The work goes with the pixels and the spans in sight, and the page limits both.
'use strict';

/** In CSS pixels. */
const LANES_LEFT = 64, LANES_TOP = 24, LANES_OVERVIEW_HEIGHT = 34;
/** Lanes that are this far apart have names in them, and a gap below for the critical path. */
const ROOMY_PITCH = 16, ROOMY_GAP = 5;

/** Sizes and clears a canvas, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
function freshContext(canvas, width, height) {
    const density = isPrinting() ? 3 : devicePixelRatio;
    canvas.width = Math.round(width * density);
    canvas.height = Math.round(height * density);
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    context.scale(density, density);
    context.font = `${isPrinting() ? 9 : 12}px ${getComputedStyle(document.body).fontFamily}`;
    context.textBaseline = 'middle';
    context.imageSmoothingEnabled = false;
    return context;
}

/** Red, green and blue.
 * @param {string} name */
function channelsOf(name) {
    const colour = colourOf(name);
    return [1, 3, 5].map(at => parseInt(colour.slice(at, at + 2), 16));
}

/** Stacks each column's shares from the top down. A pixel that holds several gets their mixture,
 * so a lane that is one pixel high still shows them.
 * @param {ImageData} image @param {number} top @param {number} height
 * @param {Float32Array} shares @param {number[][]} palette Its last colour takes what is left. */
function stackShares({data, width}, top, height, shares, palette) {
    const kinds = palette.length;
    for (let column = 0; column < width; column++) {
        let kind = 0, left = shares[column * kinds] * height;
        for (let row = 0, at = 4 * (top * width + column); row < height; row++, at += 4 * width) {
            let red = 0, green = 0, blue = 0;
            for (let room = 1; room > 0;) {
                while (left <= 0)
                    left = ++kind < kinds - 1 ? shares[column * kinds + kind] * height : Infinity;
                const part = Math.min(left, room), colour = palette[kind];
                red += part * colour[0];
                green += part * colour[1];
                blue += part * colour[2];
                left -= part;
                room -= part;
            }
            data[at] = red;
            data[at + 1] = green;
            data[at + 2] = blue;
            data[at + 3] = 255;
        }
    }
}

/** A band for each group, with the mean of its lanes.
 * @param {Trace} trace @param {Lane[][]} groups @param {{from: number, to: number}} stretch
 * @param {number} width @param {number} pitch From one band to the next. */
function bandsPicture(trace, groups, {from, to}, width, pitch) {
    const palette = trace.activities.map(({colour}) => channelsOf(colour));
    const image = new ImageData(Math.ceil(width * (isPrinting() ? 2 : 1)), groups.length * pitch);
    const shares = new Float32Array(image.width * palette.length);
    const gap = pitch >= ROOMY_PITCH ? ROOMY_GAP : Number(pitch >= 5);
    groups.forEach((lanes, row) => {
        shares.fill(0);
        for (const lane of lanes)
            addLaneShares(lane, from, to, shares, palette.length);
        stackShares(image, row * pitch, pitch - gap,
            lanes.length > 1 ? shares.map(value => value / lanes.length) : shares, palette);
    });
    const picture = h('canvas', {width: image.width, height: image.height});
    picture.getContext('2d')?.putImageData(image, 0, 0);
    return picture;
}

/** Where times and lanes lie on the canvas.
 * @param {Sight} sight @param {number} width */
function lanesLayout({from, to, top, rows}, width) {
    const pitch = Math.min(Math.max(Math.floor(560 / rows), 1), 64);
    const across = Math.max(width - LANES_LEFT, 1), scale = across / (to - from);
    return {
        width, across, pitch, height: LANES_TOP + rows * pitch,
        x: (/** @type {number} */ time) => LANES_LEFT + (time - from) * scale,
        y: (/** @type {number} */ lane) => LANES_TOP + (lane - top + 0.5) * pitch,
        timeAt: (/** @type {number} */ x) => from + (x - LANES_LEFT) / scale,
        laneAt: (/** @type {number} */ y) => top + Math.floor((y - LANES_TOP) / pitch),
    };
}

/** @typedef {{context: CanvasRenderingContext2D, trace: Trace, sight: Sight,
 *     layout: ReturnType<typeof lanesLayout>}} LanesScene */

/** @param {LanesScene} scene */
function paintLaneAxes({context, trace, sight, layout}) {
    const least = 110 * (sight.to - sight.from) / layout.across;
    const power = 10 ** Math.max(Math.floor(Math.log10(least)), 0);
    const step = power * ([1, 2, 5].find(factor => factor * power >= least) ?? 10);
    context.fillStyle = colourOf('muted');
    for (let time = Math.ceil(sight.from / step) * step; time <= sight.to; time += step) {
        const x = Math.round(layout.x(time)), text = momentText(time, step, sight.to);
        context.fillRect(x, 4, 1, LANES_TOP - 6);
        if (x + 5 + context.measureText(text).width < layout.width)
            context.fillText(text, x + 5, 11);
    }
    context.fillText(trace.lanes.some(lane => lane.thread) ? 'Thread' : 'Rank', 0, 11);
    context.textAlign = 'right';
    const every = 2 ** Math.max(Math.ceil(Math.log2(14 / layout.pitch)), 0);
    for (let i = Math.ceil(sight.top / every) * every; i < sight.top + sight.rows; i += every) {
        const {rank, thread} = trace.lanes[i];
        context.fillStyle = colourOf(thread ? 'muted' : 'text');
        context.fillText(thread ? `${rank}.${thread}` : `${rank}`, LANES_LEFT - 10, layout.y(i));
    }
    context.textAlign = 'left';
}

/** Names the events that have room for it.
 * @param {LanesScene} scene */
function paintSpanNames({context, trace, sight, layout}) {
    const inks = trace.activities.map(({colour}) => {
        const [red, green, blue] = channelsOf(colour);
        return 0.3 * red + 0.6 * green + 0.1 * blue > 125 ? '#101722' : '#ffffff';
    });
    for (let i = sight.top; i < sight.top + sight.rows; i++) {
        const lane = trace.lanes[i], {starts} = lane, last = spanAt(lane, sight.to);
        for (let span = spanAt(lane, sight.from); span <= last && span + 1 < starts.length; span++) {
            const left = Math.max(layout.x(starts[span]), LANES_LEFT), piece = lane.firsts[span];
            const room = Math.min(layout.x(starts[span + 1]), layout.width) - left - 8;
            const name = room > 36 && !lane.merged[piece] &&
                trace.packed.places[lane.places[piece] - 1]?.[0];
            if (!name)
                continue;
            const late = lane.lateRanks[piece], call = name.replace(/^(MPI_\w+) in .*/, '$1');
            const text = [late < 0 ? name : `${call}, waiting for rank ${late}`, call]
                .find(one => context.measureText(one).width <= room);
            context.fillStyle = inks[lane.activities[piece]];
            context.fillText(text ?? shortened(call.replace(/^MPI_/, ''), Math.floor(room / 7.5)),
                left + 4, layout.y(i) - Math.max(layout.pitch / 2 - 12, ROOMY_GAP / 2), room);
        }
    }
}

/** @param {Trace} trace @param {Sight} sight */
function arrowsInSight({arrows}, {from, to, top, rows}) {
    return arrows.filter(arrow => arrow.to >= from && arrow.from <= to &&
        Math.max(arrow.fromLane, arrow.toLane) >= top &&
        Math.min(arrow.fromLane, arrow.toLane) < top + rows);
}

/** @param {LanesScene} scene @param {Arrow[]} arrows */
function paintArrows({context, layout}, arrows) {
    const head = layout.pitch >= 10 ? 7 : 4;
    context.strokeStyle = context.fillStyle = colourOf('text');
    context.lineWidth = 0.8;
    context.globalAlpha = 0.75;
    for (const {from, to, fromLane, toLane} of arrows) {
        const x = layout.x(to), y = layout.y(toLane);
        const angle = Math.atan2(y - layout.y(fromLane), x - layout.x(from));
        context.beginPath();
        context.moveTo(layout.x(from), layout.y(fromLane));
        context.lineTo(x, y);
        context.stroke();
        context.beginPath();
        context.moveTo(x, y);
        for (const turn of [-0.4, 0.4])
            context.lineTo(x - head * Math.cos(angle + turn), y - head * Math.sin(angle + turn));
        context.fill();
    }
}

/** A line under or in the lanes. Its steps from lane to lane are drawn while they can be told apart.
 * @param {LanesScene} scene */
function paintCriticalPath({context, trace, sight, layout}) {
    const legs = trace.legs.filter(leg => leg.to >= sight.from && leg.from <= sight.to);
    const thickness = Math.min(3, layout.pitch), isSparse = legs.length < layout.across / 8;
    const x = (/** @type {number} */ time) => Math.min(Math.max(layout.x(time), 0), layout.width + 9);
    const drop = layout.pitch >= ROOMY_PITCH ? (layout.pitch - ROOMY_GAP) / 2 : 0;
    const y = (/** @type {Leg} */ leg) => Math.round(layout.y(leg.lane) + drop - thickness / 2);
    /** @param {string} colour @param {number} rim */
    function stroke(colour, rim) {
        context.fillStyle = colourOf(colour);
        legs.forEach((leg, i) => {
            const left = x(leg.from), before = legs[i - 1];
            context.fillRect(left, y(leg) - rim, x(leg.to) - left, thickness + 2 * rim);
            if (isSparse && before && left - x(before.to) < 1) {
                context.fillRect(left - 0.75 - rim / 2, Math.min(y(leg), y(before)), 1.5 + rim,
                    Math.abs(y(leg) - y(before)) + thickness);
            }
        });
    }
    if (isSparse)
        stroke('surface', 1);
    stroke('text', 0);
}

/** Returns whether it left out the messages, which would have hidden the lanes.
 * @param {HTMLCanvasElement} canvas @param {Trace} trace @param {Sight} sight @param {number} width */
function paintLanes(canvas, trace, sight, width) {
    const layout = lanesLayout(sight, width), context = freshContext(canvas, width, layout.height);
    const scene = {context, trace, sight, layout}, height = layout.height - LANES_TOP;
    const groups = trace.lanes.slice(sight.top, sight.top + sight.rows).map(lane => [lane]);
    paintLaneAxes(scene);
    context.drawImage(bandsPicture(trace, groups, sight, layout.across, layout.pitch),
        LANES_LEFT, LANES_TOP, layout.across, height);
    context.beginPath();
    context.rect(LANES_LEFT, LANES_TOP, layout.across, height);
    context.clip();
    if (layout.pitch >= ROOMY_PITCH)
        paintSpanNames(scene);
    if (sight.showsPath)
        paintCriticalPath(scene);
    const arrows = sight.showsArrows ? arrowsInSight(trace, sight) : [];
    const isCrowded = arrows.length > Math.min(50 * sight.rows, 400);
    if (!isCrowded)
        paintArrows(scene, arrows);
    return isCrowded;
}

/** The whole run, over all lanes.
 * @param {HTMLCanvasElement} canvas @param {Trace} trace @param {number} width */
function paintLanesOverview(canvas, trace, width) {
    const height = LANES_OVERVIEW_HEIGHT;
    freshContext(canvas, width, height).drawImage(
        bandsPicture(trace, [trace.lanes], {from: trace.start, to: trace.end}, width,
            height + ROOMY_GAP), 0, 0, width, height + ROOMY_GAP);
}
