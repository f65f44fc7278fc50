// A view for each of the report's sections, which describe their own tables.
'use strict';

(report.sections ?? []).forEach(({id, title, notes = [], tables = []}, place) => registerView({
    id: `section-${encodeURIComponent(id)}`, title, group: 'Resources', order: 40 + place / 100,
    lacks: () => tables.length ? null : notes.join(' ') || capitalised(`${NOT_MEASURED}.`),
    draw: () => [
        ...notes.map(text => h('p', 'caption', text)),
        ...tables.map(one => card(one.title, null,
            table(one.rows, one.columns.map(({name, unit}, i) => ({name: capitalised(name),
                format: formats[unit], value: (/** @type {typeof one.rows[0]} */ row) => row[i]}))),
            leftOutNote(one.rows_left_out, 'later row', ''))),
    ],
}));
