// @ts-check
// The panel of the selected view.
import {fetchReport} from './api.js';
import {showChart} from './chart.js';
import {element, empty, facts, fill, queryLink, relativeTime, rowsOrNotice} from './dom.js';
import {bytes, count, duration, NONE} from './format.js';
import {schemaOf} from './model.js';
import {outcome} from './rewrites.js';
import {badge, isOwnRootCause} from './states.js';

/** @typedef {import('./model.js').View} View */
/** @typedef {import('./api.js').Usage} Usage */

export class Detail {
    /** @param {HTMLElement} panel */
    constructor(panel) {
        this.panel = panel;
        this.head = element('div', 'part');
        this.parts = {history: element('div', ''), insights: element('div', ''), sources: element('div', ''), rewrites: element('div', '')};
        this.id = '';
        this.version = '';
        /** @type {import('./api.js').Result<import('./api.js').Refresh> | undefined} */
        this.history = undefined;
    }

    /** @param {string} notice */
    clear(notice) {
        this.id = '';
        this.version = '';
        this.history = undefined;
        fill(this.panel, empty(notice));
    }

    /**
     * @param {View} item
     * @param {Usage | undefined} usage
     */
    show(item, usage) {
        if (item.id !== this.id) {
            this.open(item.id);
        }
        fill(this.head, ...head(item, usage));

        // The rest takes four queries, so it is read again only when there is a sign of change
        const version = JSON.stringify([item.id, item.state, item.view.last_refresh_time, item.view.root_cause]);
        if (version !== this.version) {
            this.version = version;
            this.load(item, version);
        }
    }

    /** Makes the next {@link show} read everything again. */
    expire() {
        this.version = '';
    }

    repaint() {
        if (this.history) {
            fill(this.parts.history, ...rowsOrNotice(this.history, 'This view has never been refreshed.', () => []));
            if (this.history.rows.length > 0) {
                showChart(this.parts.history, this.history.rows);
            }
        }
    }

    /** @param {string} id */
    open(id) {
        this.id = id;
        this.history = undefined;
        const {history, insights, sources, rewrites} = this.parts;
        Object.values(this.parts).forEach(part => fill(part, empty('Loading…')));
        fill(this.panel, this.head, titled('Refreshes', history), titled('Insights', insights), titled('Sources', sources), titled('Recent queries', rewrites));
        this.panel.scrollTop = 0;
    }

    /**
     * @param {View} item
     * @param {string} version
     */
    load(item, version) {
        /**
         * @template {keyof import('./api.js').Reports} Report
         * @param {Report} report
         * @param {(result: import('./api.js').Result<import('./api.js').Reports[Report]>) => void} show
         */
        const read = async (report, show) => {
            const result = await fetchReport(report, {catalog: item.catalog, schema: item.schema, view: item.name});
            if (version === this.version) {
                show(result);
            }
        };
        read('history', result => {
            this.history = result;
            this.repaint();
        });
        read('insights', result =>
            fill(this.parts.insights, ...rowsOrNotice(result, 'Nothing makes its refreshes full or expensive.', rows => rows.map(insight))));
        read('sources', result =>
            fill(this.parts.sources, ...rowsOrNotice(result, 'No sources are known.', rows => rows.map(row => source(row, item.catalog)))));
        read('view-rewrites', result =>
            fill(this.parts.rewrites, ...rowsOrNotice(result, 'It was not considered for any recent query that you can see.', rows => rows.map(rewrite))));
    }
}

/**
 * @param {string} title
 * @param {HTMLElement} body
 */
function titled(title, body) {
    return element('div', 'part', element('h3', '', title), body);
}

/**
 * @param {View} item
 * @param {Usage | undefined} usage
 */
function head(item, usage) {
    const {view} = item;
    const lag = view.freshness === 'FRESH' ? 0 : view.staleness;
    const cause = isOwnRootCause(view) ? view.root_cause : view.reason;
    return [
        element('div', 'title', element('div', '', element('div', 'muted', schemaOf(item)), element('h2', '', item.name)), badge(item.state)),
        view.error && element('p', 'notice error', view.error),
        view.missing_source && element('p', 'notice error', `Its source ${view.missing_source} no longer exists.`),
        cause && !view.error && element('p', item.state === 'failing' ? 'notice error' : 'notice', cause),
        view.root_cause_view && !isOwnRootCause(view) &&
            element('p', 'notice', 'Start with ', element('strong', '', view.root_cause_view), `. ${view.root_cause ?? ''}`),
        view.consistent === false && element('p', 'notice', 'Its rows mix two states of one table.'),
        usage?.costs_more_than_it_saves && element('p', 'notice', 'Its refreshes cost more than it saves.'),
        element('div', 'figures',
            figure('Lag', duration(lag), view.target_lag === undefined ? 'no target' : `target ${duration(view.target_lag)}`),
            figure('Time saved', duration(usage?.time_saved), usage?.cpu_saved === undefined ? '' : `${duration(usage.cpu_saved)} of CPU`),
            figure('Queries answered', count(usage?.used_count), usage?.considered_count ? `of ${count(usage.considered_count)} considered` : '')),
        facts([
            ['Last refresh', relativeTime(view.last_refresh_time) ?? 'never'],
            ['Next refresh', view.refresh_suspended ? 'suspended' : relativeTime(view.next_refresh_time)],
            ['Rows', count(view.row_count)],
            ['Size', bytes(view.size_bytes)],
            ['Savings since', relativeTime(usage?.counted_since)],
            ['Owner', view.owner],
            ['Made by', view.origin !== 'NATIVE' && view.origin],
        ]),
    ];
}

/**
 * @param {string} label
 * @param {string} value
 * @param {string} note
 */
function figure(label, value, note) {
    return element('div', '', element('span', 'muted', label), element('strong', value === NONE ? 'muted' : '', value), element('span', 'muted', note));
}

/** @param {import('./api.js').Insight} row */
function insight(row) {
    return element('div', 'entry', element('strong', 'code', row.code), element('p', '', row.message), row.fix && element('p', 'reason', row.fix));
}

/**
 * @param {import('./api.js').SourceState} row
 * @param {string} catalog
 */
function source(row, catalog) {
    const name = [row.source_catalog !== catalog && row.source_catalog, row.source_schema, row.source_name].filter(Boolean).join('.');
    const {pending_added_rows: added, pending_deleted_rows: deleted} = row;
    const pending = [added && `+${count(added)}`, deleted && `−${count(deleted)}`].filter(Boolean);
    const change = row.changed ? element('span', 'badge amber', pending.length > 0 ? `${pending.join(' ')} rows` : 'changed') : 'unchanged';
    return element('div', 'line entry', element('span', 'name', name), element('span', 'end muted', row.changed === undefined ? 'not tracked' : change));
}

/** @param {import('./api.js').Rewrite} row */
function rewrite(row) {
    return element('div', 'entry',
        element('div', 'line', outcome(row), queryLink(row.query_id), element('span', 'end muted', relativeTime(row.created))),
        element('p', 'reason', element('span', 'code', row.reason_code), ' ', row.reason));
}
