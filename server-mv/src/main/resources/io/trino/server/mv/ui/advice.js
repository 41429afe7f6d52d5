// @ts-check
// What the advisor recommends, and what automatic mode did.
import {element, facts, fill, relativeTime, rowsOrNotice} from './dom.js';
import {bytes, count, duration, sqlName} from './format.js';
import {viewLink} from './rewrites.js';

/** @param {import('./api.js').Result<import('./api.js').Recommendation>} result */
export function recommendationList(result) {
    return rowsOrNotice(result, 'Nothing to recommend. Advice appears once queries repeat that no view answers.', rows => rows.map(recommendation));
}

/** @param {import('./api.js').Action[]} rows */
export function actionList(rows) {
    return rows.map(row => element('div', 'entry verdict',
        element('span', 'badge', row.action),
        element('div', '',
            element('div', 'line', row.view_name ? viewLink(row) : row.schema_name, element('span', 'end muted', relativeTime(row.time))),
            element('p', 'reason', row.reason))));
}

/** @param {import('./api.js').Recommendation} row */
function recommendation(row) {
    const refresh = `REFRESH MATERIALIZED VIEW ${sqlName(row.catalog_name, row.schema_name, row.view_name)}`;
    const statements = element('pre', {tabIndex: 0}, row.create_statement && `${row.create_statement};\n\n${refresh};`);
    return element('div', 'entry',
        element('div', 'line',
            element('span', 'rank', count(row.rank)),
            element('strong', 'name', `${row.catalog_name}.${row.schema_name}.${row.view_name}`),
            copyButton(statements)),
        facts([
            ['Queries', count(row.query_count)],
            ['CPU saved', duration(row.cpu_saved)],
            ['Refresh CPU', duration(row.estimated_refresh_cpu)],
            ['Rows', count(row.estimated_rows)],
            ['Size', bytes(row.estimated_bytes)],
        ]),
        statements);
}

/** @param {HTMLElement} source */
function copyButton(source) {
    const button = element('button', {type: 'button', className: 'end copy'}, 'Copy SQL');
    button.onclick = async () => {
        fill(button, await copy(source) ? 'Copied' : 'Selected: press Ctrl+C');
        setTimeout(() => fill(button, 'Copy SQL'), 3000);
    };
    return button;
}

/** @param {HTMLElement} source */
async function copy(source) {
    try {
        await navigator.clipboard.writeText(source.textContent ?? '');
        return true;
    }
    catch {
        // Over plain HTTP there is no clipboard
        getSelection()?.selectAllChildren(source);
        return document.execCommand('copy');
    }
}
