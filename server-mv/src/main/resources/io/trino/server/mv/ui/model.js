// @ts-check
// The graph of all catalogs' views and their sources.
import {stateOfSource, stateOfView} from './states.js';

/** @typedef {import('./api.js').Name} Name */
/** @typedef {Name & {id: string, state: import('./states.js').State, view?: import('./api.js').Freshness, sources: Item[], readers: Item[]}} Item */
/** @typedef {Item & {view: import('./api.js').Freshness}} View */
/** @typedef {{catalog: string, freshness: import('./api.js').Freshness[], lineage: import('./api.js').Lineage[]}} CatalogRows */

/**
 * Also the view's address on the page, after the #.
 * @param {Name} name
 */
export function idOf({catalog, schema, name}) {
    return [catalog, schema, name].map(encodeURIComponent).join('/');
}

/** @param {import('./api.js').OfView} row */
export function idOfRow(row) {
    return idOf({catalog: row.catalog_name, schema: row.schema_name, name: row.view_name});
}

/** @param {Name} name */
export function schemaOf({catalog, schema}) {
    return `${catalog}.${schema}`;
}

/**
 * @param {CatalogRows[]} catalogs
 * @returns {View[]}
 */
export function buildViews(catalogs) {
    /** @type {Map<string, Item>} */
    const items = new Map();

    /**
     * @param {Name} name
     * @param {import('./states.js').State} state
     */
    function itemOf(name, state) {
        const id = idOf(name);
        const item = items.get(id) ?? {...name, id, state, sources: [], readers: []};
        items.set(id, item);
        return item;
    }

    const views = catalogs.flatMap(({catalog, freshness}) => freshness.map(view =>
        Object.assign(itemOf({catalog, schema: view.schema_name ?? '', name: view.view_name ?? ''}, stateOfView(view)), {view})));

    const edges = catalogs.flatMap(({catalog, lineage}) => lineage.map(row => ({
        source: itemOf({catalog: row.source_catalog ?? '', schema: row.source_schema ?? '', name: row.source_name ?? ''}, stateOfSource(row.source_type)),
        readerId: idOf({catalog, schema: row.reader_schema, name: row.reader_name}),
    })));
    for (const {source, readerId} of edges) {
        const reader = items.get(readerId);
        if (reader && reader !== source && !reader.sources.includes(source)) {
            reader.sources.push(source);
            source.readers.push(reader);
        }
    }
    // The rows come in no fixed order, and the layout must not change with it
    items.forEach(item => item.sources.sort((left, right) => left.id.localeCompare(right.id)));
    return views;
}

/**
 * The items, and all that can be reached from them.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => T[]} next
 */
export function reachable(items, next) {
    const found = new Set(items);
    for (const item of found) {
        next(item).forEach(other => found.add(other));
    }
    return found;
}

/**
 * What the item reads and what reads it, at any depth.
 * @param {Item} item
 */
export function lineageOf(item) {
    return new Set([...reachable([item], other => other.sources), ...reachable([item], other => other.readers)]);
}
