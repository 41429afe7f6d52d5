// @ts-check
// The totals and the list of views.
import {element} from './dom.js';
import {count, duration} from './format.js';
import {schemaOf} from './model.js';
import {icon, STATES, VIEW_STATES} from './states.js';

/** @typedef {import('./model.js').View} View */
/** @typedef {import('./states.js').State} State */

/** @type {State[]} */
const TILE_STATES = ['fresh', 'stale', 'late', 'failing', 'unknown'];

/**
 * @param {View[]} views
 * @param {Map<string, import('./api.js').Usage>} usage
 * @param {State | undefined} chosen
 * @param {(state: State | undefined) => void} onChoose
 */
export function tiles(views, usage, chosen, onChoose) {
    /**
     * @param {State | undefined} state
     * @param {number} value
     */
    function filter(state, value) {
        const color = state && value > 0 ? STATES[state].color : '';
        const onclick = () => onChoose(state === chosen ? undefined : state);
        return element('button', {type: 'button', id: `tile-${state ?? 'all'}`, className: `tile ${color}`, ariaPressed: String(state === chosen), onclick},
            element('span', 'line', state && icon(state), state ? STATES[state].label : 'Views'),
            element('strong', '', count(value)));
    }

    /** @param {'used_count' | 'time_saved' | 'cpu_saved'} column */
    function total(column) {
        const values = views.flatMap(view => usage.get(view.id)?.[column] ?? []);
        return values.length === 0 ? undefined : values.reduce((sum, value) => sum + value);
    }

    return [
        filter(undefined, views.length),
        ...TILE_STATES.map(state => filter(state, views.filter(view => view.state === state).length)),
        ...[['Uses by queries', count(total('used_count'))], ['Time saved', duration(total('time_saved'))], ['CPU saved', duration(total('cpu_saved'))]]
            .map(([label, value]) => element('div', 'tile', element('span', 'line', label), element('strong', '', value))),
    ];
}

/**
 * Those that need attention come first.
 * @param {View[]} views
 */
export function byUrgency(views) {
    return [...views].sort((left, right) =>
        VIEW_STATES.indexOf(left.state) - VIEW_STATES.indexOf(right.state) || (right.view.staleness ?? 0) - (left.view.staleness ?? 0));
}

/** @param {View} item */
export function viewRow(item) {
    const lag = item.state !== 'fresh' && item.view.staleness !== undefined && duration(item.view.staleness);
    return element('a', {className: 'view', id: `view:${item.id}`, href: `#${item.id}`, title: `${schemaOf(item)}.${item.name}`},
        icon(item.state),
        element('span', 'name', item.name),
        element('span', `lag ${STATES[item.state].color}`, lag),
        element('span', 'name muted', `${STATES[item.state].label} · ${schemaOf(item)}`));
}
