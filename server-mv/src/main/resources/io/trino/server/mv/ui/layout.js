// @ts-check
// Places sources to the left of their readers. Cytoscape's own layouts put the hundreds of views of one table in a single line.
import {reachable} from './model.js';

export const NODE_WIDTH = 168;
export const NODE_HEIGHT = 40;

const COLUMN_STEP = NODE_WIDTH + 44;
const ROW_STEP = NODE_HEIGHT + 24;
const LANE_STEP = 16;
const MIN_ROWS = 14;
const MARGIN = 24;

/** @typedef {import('./model.js').Item} Item */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {column: number, height: number, left: Slot[], right: Slot[]}} Slot a node, or a lane for an edge that passes its column */
/** @typedef {{slots: Slot[], width: number, height: number}} Block */

/**
 * @param {Set<Item>} items
 * @param {number} aspect the width of the screen's area over its height
 * @returns {{nodes: Map<Item, Point>, edges: {source: Item, reader: Item, lanes: Point[]}[]}}
 */
export function layOut(items, aspect) {
    const columns = assignColumns(items);
    const nodes = new Map([...items].map(item => [item, newSlot(columns.get(item) ?? 0, ROW_STEP)]));

    /** @type {Map<Slot, Slot>} The edges of one source share their lanes */
    const nextLanes = new Map();
    const edges = [];
    for (const [reader, end] of nodes) {
        for (const source of reader.sources) {
            let slot = nodes.get(source);
            if (!slot) {
                continue;
            }
            const lanes = [];
            while (slot.column + 1 < end.column) {
                /** @type {Slot} */
                const lane = nextLanes.get(slot) ?? link(slot, newSlot(slot.column + 1, LANE_STEP));
                nextLanes.set(slot, lane);
                lanes.push(lane);
                slot = lane;
            }
            link(slot, end);
            edges.push({source, reader, lanes});
        }
    }
    pack(connectedParts([...nodes.values()]).map(slots => arrange(slots, aspect)), aspect);
    return {nodes, edges};
}

/** @param {Set<Item>} items */
function assignColumns(items) {
    /** @type {Map<Item, number>} */
    const columns = new Map();

    /** @type {(item: Item) => number} */
    const columnOf = item => {
        if (!columns.has(item)) {
            // Renames can close a circle of views
            columns.set(item, 0);
            columns.set(item, Math.max(-1, ...item.sources.filter(source => items.has(source)).map(columnOf)) + 1);
        }
        return columns.get(item) ?? 0;
    };
    items.forEach(columnOf);

    for (const item of items) {
        const readers = item.readers.filter(reader => items.has(reader));
        if (item.sources.length === 0 && readers.length > 0) {
            columns.set(item, Math.min(...readers.map(columnOf)) - 1);
        }
    }
    return columns;
}

/**
 * @param {number} column
 * @param {number} height
 * @returns {Slot}
 */
function newSlot(column, height) {
    return {x: 0, y: 0, column, height, left: [], right: []};
}

/**
 * @param {Slot} left
 * @param {Slot} right
 */
function link(left, right) {
    left.right.push(right);
    right.left.push(left);
    return right;
}

/** @param {Slot[]} slots */
function connectedParts(slots) {
    const placed = new Set();
    const parts = [];
    for (const slot of slots) {
        if (!placed.has(slot)) {
            const part = [...reachable([slot], other => [...other.left, ...other.right])];
            part.forEach(member => placed.add(member));
            parts.push(part);
        }
    }
    return parts;
}

/**
 * @param {Slot[]} slots
 * @param {number} aspect
 * @returns {Block}
 */
function arrange(slots, aspect) {
    const numbers = [...new Set(slots.map(slot => slot.column))].sort((left, right) => left - right);
    const columns = numbers.map(number => slots.filter(slot => slot.column === number));
    const maxRows = Math.max(MIN_ROWS, Math.ceil(Math.sqrt(slots.length * COLUMN_STEP / ROW_STEP / aspect)));

    columns.forEach(column => stack(column, () => [], maxRows));
    for (let sweep = 0; sweep < 3; sweep++) {
        columns.forEach(column => stack(column, slot => slot.left, maxRows));
        [...columns].reverse().forEach(column => stack(column, slot => slot.right, maxRows));
    }
    columns.forEach(column => stack(column, slot => slot.left, maxRows));

    let width = 0;
    for (const column of columns) {
        column.forEach((slot, index) => slot.x = width + Math.floor(index / maxRows) * COLUMN_STEP);
        width += Math.ceil(column.length / maxRows) * COLUMN_STEP;
    }
    const top = Math.min(...slots.map(slot => slot.y));
    slots.forEach(slot => slot.y -= top);
    return {slots, width, height: Math.max(...slots.map(slot => slot.y)) + ROW_STEP};
}

/**
 * Orders a column by where each slot's neighbours are, which spares crossings, and centres it on them. A long column wraps.
 * @param {Slot[]} column
 * @param {(slot: Slot) => Slot[]} neighbours
 * @param {number} maxRows
 */
function stack(column, neighbours, maxRows) {
    column.forEach(slot => slot.y = neighbours(slot).length > 0 ? meanHeight(neighbours(slot)) : slot.y);
    column.sort((left, right) => left.y - right.y);
    const wanted = meanHeight(column);
    let bottom = 0;
    column.forEach((slot, index) => {
        bottom = (index % maxRows === 0 ? 0 : bottom) + slot.height;
        slot.y = bottom - slot.height / 2;
    });
    const shift = wanted - meanHeight(column);
    column.forEach(slot => slot.y += shift);
}

/** @param {Slot[]} slots */
function meanHeight(slots) {
    return slots.reduce((sum, slot) => sum + slot.y, 0) / slots.length;
}

/**
 * Puts the blocks in rows, the tallest first.
 * @param {Block[]} blocks
 * @param {number} aspect
 */
function pack(blocks, aspect) {
    const area = blocks.reduce((sum, block) => sum + (block.width + MARGIN) * (block.height + MARGIN), 0);
    const maxWidth = Math.max(Math.sqrt(area * aspect), ...blocks.map(block => block.width));
    let x = 0;
    let y = 0;
    let nextY = 0;
    for (const block of blocks.sort((left, right) => right.height - left.height)) {
        if (x + block.width > maxWidth) {
            x = 0;
            y = nextY;
        }
        for (const slot of block.slots) {
            slot.x += x;
            slot.y += y;
        }
        x += block.width + MARGIN;
        nextY = Math.max(nextY, y + block.height + MARGIN);
    }
}
