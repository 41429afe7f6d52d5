// @ts-check

export const NONE = '–';

const COMPACT = new Intl.NumberFormat('en', {notation: 'compact', maximumSignificantDigits: 3});
const WHOLE = new Intl.NumberFormat('en');
const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB', 'PB'];

/** @type {[string, number][]} */
const TIME_UNITS = [['d', 86_400_000], ['h', 3_600_000], ['m', 60_000], ['s', 1000]];

/**
 * @param {number | undefined} millis
 * @returns {string}
 */
export function duration(millis) {
    if (millis === undefined) {
        return NONE;
    }
    if (millis < 0) {
        return `−${duration(-millis)}`;
    }
    if (millis < 1000) {
        return millis === 0 ? '0s' : `${Math.round(millis)}ms`;
    }
    if (millis < 10_000) {
        return `${Number((millis / 1000).toFixed(1))}s`;
    }
    const largest = TIME_UNITS.findIndex(([, size]) => millis >= size);
    let rest = millis;
    const parts = [];
    for (const [unit, size] of TIME_UNITS.slice(largest, largest + 2)) {
        if (rest >= size) {
            parts.push(`${Math.floor(rest / size)}${unit}`);
        }
        rest %= size;
    }
    return parts.join(' ');
}

/** @param {number | undefined} value */
export function count(value) {
    if (value === undefined) {
        return NONE;
    }
    return (value < 100_000 ? WHOLE : COMPACT).format(value);
}

/**
 * @param {number} value
 * @param {string} one
 */
export function counted(value, one, many = `${one}s`) {
    return `${count(value)} ${value === 1 ? one : many}`;
}

/** @param {number | undefined} value */
export function bytes(value) {
    if (value === undefined) {
        return NONE;
    }
    const power = Math.min(Math.floor(Math.log10(Math.max(value, 1)) / 3), BYTE_UNITS.length - 1);
    return `${Number((value / 1000 ** power).toPrecision(3))} ${BYTE_UNITS[power]}`;
}

/**
 * A name that SQL reads as it is, whatever its characters.
 * @param {string[]} parts
 */
export function sqlName(...parts) {
    return parts.map(part => `"${String(part).replaceAll('"', '""')}"`).join('.');
}
