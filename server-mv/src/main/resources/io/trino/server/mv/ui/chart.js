// @ts-check
// A view's refreshes as bars, with the technique as the colour, and in words for the bar under the pointer.
import {element, facts, fill, queryLink, relativeTime, themeColor} from './dom.js';
import {bytes, count, duration} from './format.js';

/** @typedef {import('./api.js').Refresh} Refresh */
/** @typedef {{label: string, column: 'elapsed_time' | 'cpu_time' | 'rows_read' | 'bytes_read', format: (value: number | undefined) => string}} Measure */

/** @type {Measure[]} */
const MEASURES = [
    {label: 'Time', column: 'elapsed_time', format: duration},
    {label: 'CPU', column: 'cpu_time', format: duration},
    {label: 'Rows read', column: 'rows_read', format: count},
    {label: 'Bytes read', column: 'bytes_read', format: bytes},
];

/** @type {Record<string, string>} */
const COLORS = {
    FAILED: 'red',
    RUNNING: 'edge',
    NO_OP: 'edge',
    FULL_RECOMPUTE: 'gold',
    GENERIC_AGGREGATE: 'violet',
    PARTITION_OVERWRITE: 'orange',
    ROW_BASED: 'green',
    APPEND_ONLY: 'teal',
};

const HEIGHT = 130;
const MIN_BARS = 12;

let measure = MEASURES[0];

/** @type {{destroy(): void} | undefined} */
let plot;

/**
 * @param {HTMLElement} parent which must be on the page, to have a width
 * @param {Refresh[]} refreshes the oldest first
 */
export function showChart(parent, refreshes) {
    const kinds = [...new Set(refreshes.map(kindOf))];
    const area = element('div', 'chart');
    const readout = element('div', 'readout');
    const choices = MEASURES.map(choice =>
        element('button', {type: 'button', ariaPressed: String(choice === measure), onclick: () => choose(choice)}, choice.label));
    let pointed = -1;
    fill(parent, element('div', 'choices', ...choices), area, legend(kinds, refreshes), readout);
    point(refreshes.length - 1);
    draw();

    area.tabIndex = 0;
    area.setAttribute('aria-label', 'Chart of refreshes. The left and right arrow keys choose one.');
    area.onkeydown = event => point(pointed + Number(event.key === 'ArrowRight') - Number(event.key === 'ArrowLeft'));

    /** @param {Measure} choice */
    function choose(choice) {
        measure = choice;
        choices.forEach((button, index) => button.ariaPressed = String(MEASURES[index] === choice));
        draw();
    }

    /** @param {number} index */
    function point(index) {
        if (index !== pointed && refreshes[index]) {
            pointed = index;
            fill(readout, ...describe(refreshes[index]));
        }
    }

    function draw() {
        const values = refreshes.map(refresh => refresh[measure.column] ?? 0);
        const highest = Math.max(...values) || 1;
        // A refresh that cost nothing, or whose cost is unknown, still gets a mark
        const heights = values.map(value => Math.max(value, highest / 50));
        const series = kinds.map(kind => heights.map((height, index) => kindOf(refreshes[index]) === kind ? height : null));
        plot?.destroy();
        plot = new uPlot(options(area.clientWidth, kinds, refreshes, point), [refreshes.map((_, index) => index), ...series], area);
    }
}

/**
 * @param {number} width
 * @param {string[]} kinds
 * @param {Refresh[]} refreshes
 * @param {(index: number) => void} onPoint
 */
function options(width, kinds, refreshes, onPoint) {
    const axis = {stroke: themeColor('muted'), font: `11px ${getComputedStyle(document.body).fontFamily}`, ticks: {show: false}};
    const days = new Set(refreshes.map(refresh => new Date(refresh.start_time ?? 0).toDateString()));
    const clock = new Intl.DateTimeFormat(undefined, {hour: '2-digit', minute: '2-digit', hourCycle: 'h23', ...days.size > 1 && {month: 'short', day: 'numeric'}});
    /** @type {(format: (value: number) => string) => (plot: unknown, ticks: number[]) => string[]} */
    const labels = format => (_, ticks) => ticks.map(format);
    const bars = uPlot.paths.bars({size: [0.75, 26]});
    return {
        width,
        height: HEIGHT,
        padding: [8, 4, 0, 0],
        legend: {show: false},
        cursor: {y: false, points: {show: false}, drag: {x: false, y: false}},
        scales: {
            x: {time: false, range: () => [-0.6, Math.max(refreshes.length, MIN_BARS) - 0.4]},
            y: {range: (/** @type {unknown} */ _, /** @type {number} */ _min, /** @type {number} */ max) => [0, Math.max(max * 1.05, 1)]},
        },
        axes: [
            {
                ...axis,
                size: 24,
                space: days.size > 1 ? 100 : 60,
                incrs: [1, 2, 5, 10, 20, 50, 100],
                grid: {show: false},
                values: labels(index => refreshes[index]?.start_time ? clock.format(refreshes[index].start_time) : ''),
            },
            {
                ...axis,
                size: 54,
                space: 26,
                grid: {stroke: themeColor('line'), width: 1},
                values: labels(value => Number.isInteger(value) ? measure.format(value) : ''),
            },
        ],
        series: [{}, ...kinds.map(kind => ({paths: bars, width: 0, fill: colorOf(kind), points: {show: false}}))],
        hooks: {setCursor: [(/** @type {{cursor: {idx: number | null}}} */ chart) => onPoint(chart.cursor.idx ?? -1)]},
    };
}

/**
 * @param {string[]} kinds
 * @param {Refresh[]} refreshes
 */
function legend(kinds, refreshes) {
    return element('div', 'legend', ...kinds.map(kind =>
        element('span', '', swatch(kind), element('span', 'code', kind), `× ${refreshes.filter(refresh => kindOf(refresh) === kind).length}`)));
}

/** @param {Refresh} refresh */
function describe(refresh) {
    const kind = kindOf(refresh);
    const reason = [refresh.reason_code, refresh.reason].filter(Boolean).join(': ');
    return [
        element('div', 'line',
            swatch(kind),
            element('strong', 'code', kind),
            relativeTime(refresh.start_time),
            element('span', 'end', queryLink(refresh.query_id, refresh.trigger?.toLowerCase()))),
        facts([
            ...MEASURES.map(({label, column, format}) => /** @type {[string, string]} */ ([label, format(refresh[column])])),
            ['Inserted', count(refresh.rows_inserted)],
            ['Deleted', count(refresh.rows_deleted)],
        ]),
        reason && element('p', 'reason', reason),
    ];
}

/** @param {string} kind */
function swatch(kind) {
    const result = element('span', 'swatch');
    result.style.background = colorOf(kind);
    return result;
}

/** @param {Refresh} refresh */
function kindOf(refresh) {
    return (refresh.state === 'SUCCEEDED' ? refresh.technique : refresh.state) ?? 'UNKNOWN';
}

/** @param {string} kind */
function colorOf(kind) {
    return themeColor(COLORS[kind] ?? 'accent');
}
