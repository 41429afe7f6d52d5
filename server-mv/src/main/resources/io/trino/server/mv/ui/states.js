// @ts-check
// The states of the graph's nodes. Each has its own shape as well as a colour.
import {element, themeColor} from './dom.js';

const CIRCLE = 'M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13z';

export const STATES = {
    failing: {label: 'Failing', color: 'red', path: 'M5.3 1.5h5.4l3.8 3.8v5.4l-3.8 3.8H5.3l-3.8-3.8V5.3zM5.8 5.8l4.4 4.4m0-4.4l-4.4 4.4'},
    late: {label: 'Past target lag', color: 'orange', path: 'M8 1.8l6.7 12H1.3zM8 6.4v3.2M8 11.7v.1'},
    stale: {label: 'Stale', color: 'amber', path: `${CIRCLE}M8 4.5V8l2.5 1.5`},
    unknown: {label: 'Unknown', color: 'violet', path: `${CIRCLE}M6.2 6.3a1.8 1.8 0 1 1 2.6 1.6c-.5.3-.8.6-.8 1.2M8 11.4v.1`},
    fresh: {label: 'Fresh', color: 'green', path: 'M2.5 8.5l3.7 3.7l7.3-8'},
    table: {label: 'Table', color: 'muted', path: 'M2 3h12v10H2zM2 6.5h12M6.5 6.5V13'},
    logical: {label: 'Logical view', color: 'muted', path: 'M5.5 4l-4 4l4 4M10.5 4l4 4l-4 4'},
    other: {label: 'Other source', color: 'muted', path: 'M8 1.5L14.5 8L8 14.5L1.5 8z'},
};

/** @typedef {keyof typeof STATES} State */

/** @type {State[]} The worst comes first */
export const VIEW_STATES = ['failing', 'late', 'stale', 'unknown', 'fresh'];

/**
 * @param {import('./api.js').Freshness} view
 * @returns {State}
 */
export function stateOfView(view) {
    const hasFailed = isOwnRootCause(view) && view.root_cause?.startsWith('Its last refresh failed');
    if (view.error || view.missing_source || hasFailed) {
        return 'failing';
    }
    if (view.freshness === 'STALE') {
        return (view.staleness ?? 0) > (view.target_lag ?? Infinity) ? 'late' : 'stale';
    }
    return view.freshness === 'FRESH' ? 'fresh' : 'unknown';
}

/** @param {import('./api.js').Freshness} view */
export function isOwnRootCause(view) {
    return view.root_cause_view === `${view.schema_name}.${view.view_name}`;
}

/**
 * @param {string} sourceType
 * @returns {State}
 */
export function stateOfSource(sourceType) {
    if (sourceType === 'TABLE') {
        return 'table';
    }
    return sourceType === 'LOGICAL_VIEW' ? 'logical' : 'other';
}

/** @param {State} state */
export function iconUrl(state) {
    const {color, path} = STATES[state];
    const stroke = `stroke="${themeColor(color)}" stroke-width="1.6" stroke-linecap="round" stroke-linejoin="round"`;
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="64" height="64" viewBox="0 0 16 16"><path d="${path}" fill="none" ${stroke}/></svg>`;
    return `data:image/svg+xml,${encodeURIComponent(svg)}`;
}

/** @param {State} state */
export function icon(state) {
    const result = element('span', {className: 'icon', title: STATES[state].label});
    result.style.backgroundImage = `var(--icon-${state})`;
    return result;
}

/** Draws the icons in the colours of the present theme. */
export function paintIcons() {
    for (const state of /** @type {State[]} */ (Object.keys(STATES))) {
        document.documentElement.style.setProperty(`--icon-${state}`, `url("${iconUrl(state)}")`);
    }
}

/** @param {State} state */
export function badge(state) {
    return element('span', `badge ${STATES[state].color}`, icon(state), STATES[state].label);
}
