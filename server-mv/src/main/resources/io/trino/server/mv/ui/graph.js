// @ts-check
import {themeColor} from './dom.js';
import {duration} from './format.js';
import {layOut, NODE_HEIGHT, NODE_WIDTH} from './layout.js';
import {lineageOf, schemaOf} from './model.js';
import {iconUrl, STATES, VIEW_STATES} from './states.js';

/** @typedef {import('./model.js').Item} Item */
/** @typedef {import('./layout.js').Point} Point */

const MAX_CURVED_EDGES = 300;
const FONT_SIZE = 12;
const LABEL_INDENT = 32;
const MAX_LABEL_WIDTH = NODE_WIDTH - LABEL_INDENT - 6;
const MAX_LABEL_LENGTH = 24;
const KEPT_ENDING = 7;
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement('canvas').getContext('2d'));
ruler.font = `${FONT_SIZE}px ${getComputedStyle(document.body).fontFamily}`;
const MAX_FITTED_ZOOM = 1.15;
const FAR_ZOOM = 0.3;
// So many are sure to be far at first, and then their labels need not be measured
const FAR_NODES = 300;
const READABLE_ZOOM = 0.75;
const PADDING = 20;

export class Graph {
    /**
     * @param {HTMLElement} container
     * @param {(id: string) => void} onSelect
     */
    constructor(container, onSelect) {
        this.container = container;
        this.shape = '';
        this.canvas = cytoscape({
            container,
            style: style(),
            minZoom: 0.02,
            maxZoom: 2,
            autoungrabify: true,
            autounselectify: true,
            boxSelectionEnabled: false,
        });
        this.canvas.on('tap', 'node[?isView]', (/** @type {any} */ event) => onSelect(event.target.id()));
        this.canvas.on('mouseover', 'node', (/** @type {any} */ event) => this.point(event.target.data('title'), event.target.data('isView')));
        this.canvas.on('mouseout', 'node', () => this.point('', false));
        this.canvas.on('zoom', () => this.matchZoom());
        // The wheel alone scrolls the page
        container.parentElement?.addEventListener('wheel', event => event.ctrlKey || event.metaKey || event.stopPropagation(), {capture: true, passive: true});
    }

    /**
     * While the nodes and edges stay the same, so does the viewport.
     * @param {Set<Item>} items
     * @param {Item | undefined} selected
     */
    show(items, selected) {
        const shape = [...items].map(item => `${item.id}<${item.sources.map(source => source.id)}`).join(' ');
        const isNew = shape !== this.shape;
        const hasMoved = selected?.id !== this.selectedId;
        this.shape = shape;
        this.selectedId = selected?.id;
        const lineage = selected ? lineageOf(selected) : new Set();
        const lineageIds = new Set([...lineage].map(item => item.id));

        this.canvas.batch(() => {
            if (isNew) {
                this.canvas.elements().remove();
                const aspect = this.container.clientWidth / this.container.clientHeight || 1;
                this.canvas.add(elements(items, aspect)).nodes().toggleClass('far', items.size > FAR_NODES);
            }
            for (const item of items) {
                const node = this.canvas.getElementById(item.id).toggleClass('chosen', item === selected);
                const data = nodeData(item);
                if (node.data('label') !== data.label || node.data('state') !== data.state) {
                    node.data(data);
                }
            }
            for (const edge of this.canvas.edges()) {
                edge.toggleClass('related', lineageIds.has(edge.data('source')) && lineageIds.has(edge.data('target')));
            }
        });
        this.container.setAttribute('aria-label', `Graph of ${items.size} tables and views`);
        if (isNew) {
            this.fit();
        }
        else if (hasMoved && selected) {
            this.reveal(this.canvas.getElementById(selected.id));
        }
    }

    fit() {
        this.canvas.resize().fit(undefined, PADDING);
        this.zoomBy(Math.min(1, MAX_FITTED_ZOOM / this.canvas.zoom()));
        this.matchZoom();
    }

    // From afar no icon or label can be read, so views that are not fresh are drawn solid
    matchZoom() {
        const isFar = this.canvas.zoom() < FAR_ZOOM;
        const nodes = this.canvas.nodes();
        if (nodes.first().hasClass('far') !== isFar) {
            nodes.toggleClass('far', isFar);
        }
    }

    /** @param {number} factor */
    zoomBy(factor) {
        this.canvas.zoom({level: this.canvas.zoom() * factor, renderedPosition: {x: this.canvas.width() / 2, y: this.canvas.height() / 2}});
    }

    repaint() {
        this.canvas.style(style());
    }

    /** @param {any} node */
    reveal(node) {
        if (node.empty()) {
            return;
        }
        const {x1, x2, y1, y2} = this.canvas.extent();
        const {x, y} = node.position();
        if (this.canvas.zoom() < FAR_ZOOM || x < x1 || x > x2 || y < y1 || y > y2) {
            this.canvas.zoom(Math.max(this.canvas.zoom(), READABLE_ZOOM)).center(node);
        }
    }

    /**
     * @param {string} title
     * @param {boolean} isLink
     */
    point(title, isLink) {
        this.container.title = title;
        this.container.style.cursor = isLink ? 'pointer' : '';
    }
}

/**
 * @param {Set<Item>} items
 * @param {number} aspect
 */
function elements(items, aspect) {
    const {nodes, edges} = layOut(items, aspect);
    const positionOf = (/** @type {Item} */ item) => ({x: nodes.get(item)?.x ?? 0, y: nodes.get(item)?.y ?? 0});
    return [
        ...[...items].map(item => ({data: {id: item.id, ...nodeData(item)}, position: positionOf(item)})),
        ...edges.map(({source, reader, lanes}) => ({
            data: {source: source.id, target: reader.id, ...edges.length <= MAX_CURVED_EDGES && curve(positionOf(source), lanes, positionOf(reader))},
        })),
    ];
}

/** @param {Item} item */
function nodeData(item) {
    const lag = item.state !== 'fresh' && item.view?.staleness ? `${duration(item.view.staleness)} behind` : STATES[item.state].label.toLowerCase();
    return {
        state: item.state,
        isView: item.view !== undefined,
        label: `${shorten(item.name)}\n${shorten(item.view ? lag : schemaOf(item))}`,
        title: `${schemaOf(item)}.${item.name} (${STATES[item.state].label})`,
    };
}

/** @param {string} text */
function shorten(text) {
    const characters = [...text.replaceAll(/\s/g, ' ')];
    let label = characters.join('');
    // Names often differ only at the end
    for (let start = Math.min(characters.length, MAX_LABEL_LENGTH) - KEPT_ENDING - 1; start > 0 && ruler.measureText(label).width > MAX_LABEL_WIDTH; start--) {
        label = `${characters.slice(0, start).join('')}…${characters.slice(-KEPT_ENDING).join('')}`;
    }
    return label;
}

/**
 * Cytoscape takes a control point as a fraction of the way between the two nodes, and a distance from that line.
 * @param {Point} from
 * @param {Point[]} lanes
 * @param {Point} to
 */
function curve(from, lanes, to) {
    const reach = NODE_WIDTH / 2 + 16;
    const points = [
        {x: from.x + reach, y: from.y},
        ...lanes.flatMap(({x, y}) => [-reach, -reach + 24, reach - 24, reach].map(offset => ({x: x + offset, y}))),
        {x: to.x - reach, y: to.y},
    ];
    const dx = to.x - from.x;
    const dy = to.y - from.y;
    const length = Math.hypot(dx, dy);
    return {
        weights: points.map(({x, y}) => ((x - from.x) * dx + (y - from.y) * dy) / length ** 2),
        distances: points.map(({x, y}) => ((y - from.y) * dx - (x - from.x) * dy) / length),
    };
}

function style() {
    const states = /** @type {import('./states.js').State[]} */ (Object.keys(STATES));
    return [
        {
            selector: 'node',
            style: {
                'shape': 'round-rectangle',
                'width': NODE_WIDTH,
                'height': NODE_HEIGHT,
                'background-color': themeColor('page'),
                'background-width': 16,
                'background-height': 16,
                'background-position-x': 10,
                'background-clip': 'none',
                'border-width': 1,
                'border-color': themeColor('edge'),
                'label': 'data(label)',
                'color': themeColor('text'),
                'font-family': getComputedStyle(document.body).fontFamily,
                'font-size': FONT_SIZE,
                'line-height': 1.25,
                'min-zoomed-font-size': 5,
                'text-wrap': 'wrap',
                'text-justification': 'left',
                'text-valign': 'center',
                'text-halign': 'right',
                'text-margin-x': LABEL_INDENT - NODE_WIDTH,
                'overlay-opacity': 0,
            },
        },
        ...states.map(state => ({selector: `node[state = "${state}"]`, style: {'background-image': iconUrl(state)}})),
        ...VIEW_STATES.map(state => ({
            selector: `node[state = "${state}"]`,
            style: {'background-color': themeColor(`${STATES[state].color}-tint`), 'border-color': themeColor(STATES[state].color)},
        })),
        {selector: 'node.far', style: {'background-image': 'none', 'label': '', 'border-width': 5}},
        ...VIEW_STATES.filter(state => state !== 'fresh').map(state => ({
            selector: `node.far[state = "${state}"]`,
            style: {'background-color': themeColor(state === 'stale' ? 'gold' : STATES[state].color), 'border-width': 0},
        })),
        {selector: 'node.chosen', style: {'outline-width': 2.5, 'outline-offset': 3, 'outline-color': themeColor('accent')}},
        {selector: 'node.chosen.far', style: {'outline-width': 16, 'outline-offset': 16}},
        {selector: 'edge', style: {'width': 1.25, 'line-color': themeColor('edge'), 'curve-style': 'haystack', 'haystack-radius': 0, 'events': 'no'}},
        {
            selector: 'edge[weights]',
            style: {
                'curve-style': 'unbundled-bezier',
                'edge-distances': 'node-position',
                'control-point-weights': 'data(weights)',
                'control-point-distances': 'data(distances)',
                'source-endpoint': '50% 0',
                'target-endpoint': '-50% 0',
                'target-arrow-shape': 'triangle',
                'target-arrow-color': themeColor('edge'),
                'arrow-scale': 0.7,
            },
        },
        {selector: 'edge.related', style: {'width': 1.75, 'line-color': themeColor('accent'), 'target-arrow-color': themeColor('accent'), 'z-index': 1}},
    ];
}
