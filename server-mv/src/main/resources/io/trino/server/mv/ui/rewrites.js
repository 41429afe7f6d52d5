// @ts-check
import {element, queryLink, relativeTime, rowsOrNotice} from './dom.js';
import {counted} from './format.js';
import {idOfRow} from './model.js';

/** @typedef {import('./api.js').Rewrite} Rewrite */

/** @type {Set<string | undefined>} The queries whose other views are unfolded, which stay so when the list is drawn again */
const unfolded = new Set();

/** @param {import('./api.js').Result<Rewrite>} result the rows of each query together, with the views that it used first */
export function rewriteList(result) {
    return rowsOrNotice(result, 'No recent query that you can see read the tables of a view.', rows =>
        [...new Set(rows.map(row => row.query_id))].map(queryId => query(rows.filter(row => row.query_id === queryId))));
}

/** @param {Rewrite} row */
export function outcome(row) {
    return row.outcome === 'USED' ? element('span', 'badge green', 'Used') : element('span', 'badge', 'Not used');
}

/** @param {import('./api.js').OfView} row */
export function viewLink(row) {
    const title = `${row.catalog_name}.${row.schema_name}.${row.view_name}`;
    return element('a', {className: 'name', href: `#${idOfRow(row)}`, title, onclick: () => scrollTo({top: 0})}, `${row.schema_name}.${row.view_name}`);
}

/** @param {Rewrite[]} rows */
function query(rows) {
    const [first] = rows;
    const shown = Math.max(1, rows.filter(row => row.outcome === 'USED').length);
    const unlisted = (first.view_count ?? 0) - rows.length;
    const others = element('details', {open: unfolded.has(first.query_id)},
        element('summary', '', counted(rows.length - shown + unlisted, 'other view')),
        ...rows.slice(shown).map(verdict),
        unlisted > 0 && element('p', 'reason', `${unlisted} more are in system.runtime.mv_rewrites.`));
    others.ontoggle = () => others.open ? unfolded.add(first.query_id) : unfolded.delete(first.query_id);
    return element('div', 'entry',
        ...rows.slice(0, shown).map(verdict),
        element('div', 'origin', queryLink(first.query_id), element('span', '', first.user), relativeTime(first.created)),
        rows.length > shown && others);
}

/** @param {Rewrite} row */
function verdict(row) {
    return element('div', 'verdict',
        outcome(row),
        element('div', '', element('div', 'line', viewLink(row), element('span', 'end code muted', row.reason_code)), element('p', 'reason', row.reason)));
}
