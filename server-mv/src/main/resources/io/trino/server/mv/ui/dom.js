// @ts-check
import {now} from './api.js';
import {duration, NONE} from './format.js';

/** @typedef {Node | string | false | undefined} Child */

/**
 * The page is built only with this function, which never parses its strings as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties a string is the class
 * @param {Child[]} children
 */
export function element(tag, properties, ...children) {
    const result = document.createElement(tag);
    Object.assign(result, typeof properties === 'string' ? {className: properties} : properties);
    fill(result, ...children);
    return result;
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
    parent.replaceChildren(...children.flatMap(child => child ? [child] : []));
}

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} name */
export function themeColor(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {Child[]} text */
export function empty(...text) {
    return element('p', 'empty', ...text);
}

/** @param {Child[]} text */
export function failure(...text) {
    const notice = element('p', 'notice error', ...text);
    notice.setAttribute('role', 'alert');
    return notice;
}

/**
 * @template Row
 * @param {import('./api.js').Result<Row>} result
 * @param {string} whenEmpty
 * @param {(rows: Row[]) => Child[]} render
 */
export function rowsOrNotice(result, whenEmpty, render) {
    if (result.error) {
        return [failure(result.error)];
    }
    return result.rows.length === 0 ? [empty(whenEmpty)] : render(result.rows);
}

/**
 * A label and a value for each pair that has a value.
 * @param {[string, Child][]} pairs
 */
export function facts(pairs) {
    const known = pairs.filter(([, value]) => value && value !== NONE);
    return element('dl', 'facts', ...known.map(([label, value]) => element('div', '', element('dt', '', label), element('dd', '', value))));
}

/** @param {number | undefined} millis */
export function relativeTime(millis) {
    if (millis === undefined) {
        return undefined;
    }
    const date = new Date(millis);
    return element('time', {dateTime: date.toISOString(), title: date.toLocaleString()}, fromNow(millis));
}

export function updateRelativeTimes() {
    document.querySelectorAll('time').forEach(time => fill(time, fromNow(Date.parse(time.dateTime))));
}

/** @param {number} millis */
function fromNow(millis) {
    const age = Math.round((now() - millis) / 1000) * 1000;
    if (Math.abs(age) < 5000) {
        return 'just now';
    }
    return age > 0 ? `${duration(age)} ago` : `in ${duration(-age)}`;
}

/**
 * A link to the query in Trino's own web UI.
 * @param {string | undefined} queryId
 */
export function queryLink(queryId, text = queryId) {
    return queryId && element('a', {className: 'code', href: `./#/queries/${encodeURIComponent(queryId)}`, title: queryId}, text);
}
