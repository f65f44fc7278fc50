// Who sends to whom, as a heat map, and the sizes of the messages.
'use strict';
{
    /** Stops of one hue, so that only lightness has to be seen; more is further from the card. */
    const RAMPS = {
        light: [[255, 226, 160], [235, 150, 10], [180, 70, 0], [84, 28, 4]],
        dark: [[92, 52, 18], [190, 90, 5], [240, 165, 20], [255, 238, 190]],
    };
    const QUANTITIES = [
        {name: 'Bytes', column: 3, format: bytes}, {name: 'Messages', column: 2, format: count}];

    /** @param {number} level From 0 to 1. */
    function heat(level) {
        const ramp = document.documentElement.dataset.theme === 'dark' ? RAMPS.dark : RAMPS.light;
        const at = level * (ramp.length - 1), stop = Math.min(Math.floor(at), ramp.length - 2);
        return `rgb(${ramp[stop].map((from, i) =>
            Math.round(from + (ramp[stop + 1][i] - from) * (at - stop))).join(', ')})`;
    }

    /** @param {number} size Rows of the matrix. @param {number} bin */
    function tickLabels(size, bin) {
        const step = 2 ** Math.max(Math.ceil(Math.log2(size / 8)), 0);
        return Array.from({length: Math.ceil(size / step)}, (_, i) => h('span',
            {style: `--at: ${percentWidth((i * step + 0.5) / size)}`}, String(i * step * bin)));
    }

    /** @param {Matrix} matrix @param {typeof QUANTITIES[0]} quantity */
    function heatMap({cells, ranks_per_bin: bin}, {column, format}) {
        const size = Math.ceil(report.processes / bin), pixels = Math.ceil(960 / size);
        const values = cells.map(cell => cell[column]);
        const high = greatest(values), lowest = least(values.filter(value => value > 0));
        const isLogarithmic = high > 100 * lowest, low = isLogarithmic ? lowest : 0;
        /** @param {number} value */
        const level = value => !value ? 0 :
            isLogarithmic ? Math.log(value / low) / Math.log(high / low) : value / high;
        const canvas = h('canvas', {width: size * pixels, height: size * pixels});
        const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
        const gap = size <= 32 ? 3 : 0;
        for (const cell of cells) {
            context.fillStyle = heat(level(cell[column]));
            context.fillRect(cell[1] / bin * pixels + gap / 2, cell[0] / bin * pixels + gap / 2,
                pixels - gap, pixels - gap);
        }

        const byPlace = new Map(cells.map(cell => [cell[0] / bin * size + cell[1] / bin, cell]));
        const cursor = h('span', 'cursor'), readout = h('p', {class: 'note', role: 'status'});
        let row = 0, place = 0;
        /** @param {number} i */
        const ranksAt = i => `rank${bin > 1 ? 's' : ''} ` +
            rangeText(i * bin, Math.min((i + 1) * bin, report.processes) - 1);
        /** @param {number} from @param {number} to */
        function point(from, to) {
            [row, place] = [from, to].map(i => Math.min(Math.max(Math.floor(i), 0), size - 1));
            const cell = byPlace.get(row * size + place);
            cursor.style.cssText = `top: ${percentWidth(row / size)}; left: ` +
                `${percentWidth(place / size)}; width: ${percentWidth(1 / size)}`;
            readout.textContent = `From ${ranksAt(row)} to ${ranksAt(place)}: ` +
                (cell ? `${bytes(cell[3])} in ${plural(cell[2], 'message')}` : 'nothing');
        }
        const heaviest = cells[values.indexOf(high)];
        point(heaviest[0] / bin, heaviest[1] / bin);

        const grid = h('div', {class: 'cells', tabindex: 0, role: 'img',
            'aria-label': 'Senders by receivers; the arrow keys show the values',
            pointermove(/** @type {PointerEvent} */ event) {
                const box = canvas.getBoundingClientRect();
                point(size * (event.clientY - box.top) / box.height,
                    size * (event.clientX - box.left) / box.width);
            },
            keydown(/** @type {KeyboardEvent} */ event) {
                const step = {ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1],
                    ArrowRight: [0, 1]}[event.key];
                if (!step)
                    return;
                event.preventDefault();
                point(row + step[0], place + step[1]);
            }}, canvas, cursor);
        const ramp = [0, 1 / 3, 2 / 3, 1].map(heat).join(', ');
        return [h('figure', 'matrix', h('span', 'to', 'Receiving rank'), h('span', 'from', 'Sending rank'),
            h('div', 'across', tickLabels(size, bin)), h('div', 'down', tickLabels(size, bin)), grid,
            h('div', 'scale', format(low), h('span', {style: `background: linear-gradient(90deg, ${ramp})`}),
                format(high), isLogarithmic && ', logarithmic')), readout];
    }

    /** @param {Matrix} matrix */
    function matrixCard(matrix) {
        const plot = h('div', {}, matrix.cells.length > 0 && heatMap(matrix, QUANTITIES[0]));
        return card('Who sends to whom', 'Point-to-point sends; collectives are not in it',
            matrix.cells.length ? [controlRow(chooser('Show', QUANTITIES.map(one => one.name), 0,
                chosen => fill(plot, heatMap(matrix, QUANTITIES[chosen])))), plot] :
                note('There were none between these ranks.'),
            matrix.ranks_per_bin > 1 &&
                note(`Each cell sums ${matrix.ranks_per_bin} senders by as many receivers.`),
            matrix.pairs_left_out > 0 && note(`Not shown: ${plural(matrix.pairs_left_out, 'pair')} ` +
                `with ${bytes(matrix.bytes_left_out)}: the lightest, or to unknown receivers.`));
    }

    /** @param {SizeClass} size */
    const sizeText = ({from_bytes: from}) =>
        from > 1 ? `${binaryBytes(from)} to under ${binaryBytes(2 * from)}` : binaryBytes(from);

    /** With the empty classes between them, so that the axis is even.
     * @param {SizeClass[]} sizes */
    function evenClasses(sizes) {
        const all = [], last = sizes[sizes.length - 1].from_bytes;
        for (let from = sizes[0].from_bytes; from <= last; from = 2 * from || 1) {
            all.push(sizes.find(size => size.from_bytes === from) ??
                {from_bytes: from, messages: 0, bytes: 0, time_s: 0});
        }
        return all;
    }

    /** @param {SizeClass[]} sizes */
    function sizesCard(sizes) {
        const all = evenClasses(sizes);
        /** @param {string} title @param {Format} format @param {number[]} values */
        const bars = (title, format, values) => barChart({
            labels: all.map(size => binaryBytes(size.from_bytes)), titles: all.map(sizeText),
            series: [{label: title, colour: 'orange', values}], height: 180,
            x: {title: 'Size of a message, from'}, y: {title, format}});
        return card('Message sizes', 'Over all ranks; each send, receive and collective counts once',
            bars('Messages', count, all.map(size => size.messages)),
            bars('Time', seconds, all.map(size => size.time_s)),
            bars('Bytes', bytes, all.map(size => size.bytes)));
    }

    /** @param {SizeClass[]} sizes */
    function sizesTable(sizes) {
        const messages = sum(sizes.map(size => size.messages));
        return card('Message sizes, in figures', null, table(sizes, [
            {name: 'Size', value: row => row.from_bytes, draw: sizeText},
            {name: 'Messages', format: count, value: row => row.messages},
            {name: 'Of all messages', format: share, colour: () => 'orange',
                value: row => row.messages / messages},
            {name: 'Bytes', format: bytes, value: row => row.bytes},
            {name: 'Time', format: seconds, value: row => row.time_s},
        ], {noun: 'size', step: 64}));
    }

    const matrix = report.mpi?.matrix, sizes = report.mpi?.sizes ?? [];
    registerView({
        id: 'messages', title: 'Messages', group: 'Parallelism', order: 23,
        lacks: () => report.mpi && !matrix ? 'Messages are not kept for a snapshot or a single thread.' :
            sizes.length || matrix?.cells.length ? null : 'No MPI message was measured.',
        draw: () => [columns(matrix && matrixCard(matrix), sizes.length > 0 && sizesCard(sizes)),
            sizes.length > 0 && sizesTable(sizes)],
    });
}
