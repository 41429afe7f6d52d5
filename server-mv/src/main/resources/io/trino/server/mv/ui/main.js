// @ts-check
// Holds the page's state, reads the reports, and draws the parts.
import {actionList, recommendationList} from './advice.js';
import {fetchReport, fetchViewer, LOGGED_OUT, now} from './api.js';
import {Detail} from './detail.js';
import {byId, element, empty, failure, fill, relativeTime, updateRelativeTimes} from './dom.js';
import {Graph} from './graph.js';
import {buildViews, idOfRow, lineageOf, reachable, schemaOf} from './model.js';
import {byUrgency, tiles, viewRow} from './overview.js';
import {rewriteList} from './rewrites.js';
import {icon, paintIcons, STATES} from './states.js';

const UPDATE_MILLIS = 60_000;
// Catalogs, lineage and advice change seldom, and cost more to read
const FULL_UPDATE_MILLIS = 5 * UPDATE_MILLIS;
const PATIENCE_MILLIS = 3000;

const search = /** @type {HTMLInputElement} */ (byId('search'));
const schema = /** @type {HTMLSelectElement} */ (byId('schema'));
const focus = /** @type {HTMLInputElement} */ (byId('focus'));
const reload = /** @type {HTMLButtonElement} */ (byId('reload'));
const graph = new Graph(byId('graph'), id => location.hash = id);
const detail = new Detail(byId('detail'));

/** @type {import('./model.js').CatalogRows[]} */
let catalogs = [];
/** @type {import('./model.js').View[]} */
let views = [];
/** @type {Map<string, import('./api.js').Usage>} */
let usage = new Map();
/** @type {Map<string, string>} What could not be read, and why */
const errors = new Map();
/** @type {import('./states.js').State | undefined} */
let chosenState;
let defaultId = '';
let isLoaded = false;
let isAdvising = false;
let nextUpdate = 0;
let nextFullUpdate = 0;

async function update() {
    const isFull = Date.now() >= nextFullUpdate;
    reload.disabled = true;
    try {
        if (isFull) {
            await readCatalogs();
            detail.expire();
        }
        const viewsShown = readAndShowViews(isFull);
        await Promise.all([viewsShown, readUsage(viewsShown), readRewrites()]);
        if (isFull) {
            readAdvice();
        }
        fill(byId('updated'), errors.size === 0 ? 'Updated ' : 'Last tried ', relativeTime(now()));
    }
    finally {
        reload.disabled = false;
        nextUpdate = Date.now() + UPDATE_MILLIS;
        if (isFull && !errors.has('the catalogs')) {
            nextFullUpdate = Date.now() + FULL_UPDATE_MILLIS;
        }
    }
}

async function readCatalogs() {
    const viewer = await fetchViewer();
    noteError('the catalogs', viewer.error);
    fill(byId('user'), viewer.user);
    if (viewer.catalogs) {
        catalogs = viewer.catalogs.map(catalog => catalogs.find(rows => rows.catalog === catalog) ?? {catalog, freshness: [], lineage: []});
    }
}

/**
 * Draws once if all catalogs answer soon. Otherwise a slow one does not hold back the rest.
 * @param {boolean} isFull
 */
async function readAndShowViews(isFull) {
    const waiting = new Set(catalogs.map(rows => rows.catalog));
    const patience = new Promise(resolve => setTimeout(resolve, PATIENCE_MILLIS));
    await Promise.all(catalogs.map(async rows => {
        await readViews(rows, isFull);
        waiting.delete(rows.catalog);
        patience.then(() => {
            if (waiting.size > 0 && rows.freshness.length > 0) {
                fill(byId('updated'), `Still reading ${[...waiting].join(', ')}…`);
                showViews();
            }
        });
    }));
    showViews();
}

/**
 * @param {import('./model.js').CatalogRows} rows
 * @param {boolean} isFull
 */
async function readViews(rows, isFull) {
    const {catalog} = rows;
    const names = () => JSON.stringify(rows.freshness.map(view => [view.schema_name, view.view_name]));
    const namesBefore = names();
    const earlyLineage = isFull ? fetchReport('lineage', {catalog}) : undefined;
    const freshness = await fetchReport('freshness', {catalog});
    rows.freshness = freshness.rows;
    noteError(`the views of ${catalog}`, freshness.error);
    if (isFull || names() !== namesBefore) {
        const lineage = await (earlyLineage ?? fetchReport('lineage', {catalog}));
        rows.lineage = lineage.rows;
        noteError(`the lineage of ${catalog}`, freshness.error ? undefined : lineage.error);
    }
}

/** @param {Promise<void>} viewsShown */
async function readUsage(viewsShown) {
    const result = await fetchReport('usage');
    usage = new Map(result.rows.map(row => [idOfRow(row), row]));
    noteError('the usage of views', result.error);
    await viewsShown;
    showTotals();
    showDetail();
}

async function readRewrites() {
    fill(byId('rewrites'), ...rewriteList(await fetchReport('rewrites')));
}

// The advisor may sample tables first, so nothing waits for it
async function readAdvice() {
    if (isAdvising) {
        return;
    }
    isAdvising = true;
    const actions = await fetchReport('actions');
    byId('automatic').hidden = actions.rows.length === 0 && !actions.error;
    fill(byId('actions'), actions.error && failure(actions.error), ...actionList(actions.rows));
    fill(byId('recommendations'), ...recommendationList(await fetchReport('recommendations')));
    isAdvising = false;
}

/**
 * @param {string} subject
 * @param {string | undefined} error
 */
function noteError(subject, error) {
    if (error) {
        errors.set(subject, error);
    }
    else {
        errors.delete(subject);
    }
    const subjectsOf = (/** @type {string} */ message) => [...errors].filter(([, other]) => other === message).map(([name]) => name);
    fill(byId('errors'), ...[...new Set(errors.values())].map(message => message === LOGGED_OUT
        ? failure(`${message} `, element('button', {type: 'button', onclick: () => location.reload()}, 'Log in'))
        : failure(element('strong', '', `Cannot read ${new Intl.ListFormat('en').format(subjectsOf(message))}. `), message)));
}

function showViews() {
    views = byUrgency(buildViews(catalogs));
    isLoaded = true;
    byId('overview').classList.toggle('vacant', views.length === 0);
    if (!views.some(view => view.id === defaultId)) {
        defaultId = views[0]?.id ?? '';
    }
    const chosen = schema.value;
    const schemas = [...new Set([...views.map(schemaOf), chosen].filter(Boolean))].sort();
    fill(schema, new Option('All schemas', ''), ...schemas.map(name => new Option(name, name, false, name === chosen)));
    showFiltered();
}

function showFiltered() {
    if (!isLoaded) {
        return;
    }
    const listed = listedViews();
    showTotals();
    keepingFocus(() => fill(byId('views'), ...listed.map(viewRow), listed.length === 0 && empty('No view matches.')));
    showSelection();
}

function showTotals() {
    keepingFocus(() => fill(byId('summary'), ...tiles(viewsInScope(), usage, chosenState, state => {
        chosenState = state;
        showFiltered();
    })));
}

function showSelection() {
    if (!isLoaded) {
        return;
    }
    const selected = selectedView();
    byId('views').querySelector('[aria-current]')?.removeAttribute('aria-current');
    document.getElementById(`view:${selected?.id}`)?.setAttribute('aria-current', 'true');

    // By name, so that a change of state does not move the nodes
    const listed = listedViews().sort((left, right) => left.id.localeCompare(right.id));
    const items = focus.checked && selected ? lineageOf(selected) : reachable(/** @type {import('./model.js').Item[]} */ (listed), item => item.sources);
    graph.show(items, selected);
    fill(byId('graph-notice'), items.size === 0 && empty(whyEmpty()));
    const states = new Set([...items].map(item => item.state));
    const known = /** @type {import('./states.js').State[]} */ (Object.keys(STATES));
    fill(byId('legend'), ...known.filter(state => states.has(state)).map(state => element('span', '', icon(state), STATES[state].label)));
    showDetail();
}

function showDetail() {
    const selected = selectedView();
    if (selected) {
        detail.show(selected, usage.get(selected.id));
    }
    else {
        detail.clear('The view in this address does not exist, or you cannot see it.');
    }
}

function whyEmpty() {
    if (views.length > 0) {
        return 'No view matches the filters.';
    }
    if (errors.has('the catalogs') || catalogs.some(rows => errors.has(`the views of ${rows.catalog}`))) {
        return 'The views could not be read.';
    }
    if (catalogs.length === 0) {
        return 'No catalog that you can see has connector.name=iceberg_mv.';
    }
    return 'There are no materialized views that you can see. Create one with CREATE MATERIALIZED VIEW, or take a recommendation from below.';
}

function selectedView() {
    const id = location.hash.slice(1) || defaultId;
    return views.find(view => view.id === id);
}

function viewsInScope() {
    const text = search.value.trim().toLowerCase();
    return views.filter(view => (!schema.value || schemaOf(view) === schema.value) && `${schemaOf(view)}.${view.name}`.toLowerCase().includes(text));
}

function listedViews() {
    return viewsInScope().filter(view => !chosenState || view.state === chosenState);
}

/** @param {() => void} redraw */
function keepingFocus(redraw) {
    const id = document.activeElement?.id;
    redraw();
    document.getElementById(id ?? '')?.focus({preventScroll: true});
}

// A page that nobody can see runs no queries
function tick() {
    if (!document.hidden) {
        updateRelativeTimes();
        if (!reload.disabled && Date.now() >= nextUpdate) {
            update();
        }
    }
}

/**
 * @param {() => void} action
 * @returns {() => void} runs the action once the calls have paused
 */
function debounced(action) {
    let timer = 0;
    return () => {
        clearTimeout(timer);
        timer = setTimeout(action, 150);
    };
}

search.oninput = debounced(showFiltered);
schema.onchange = showFiltered;
focus.onchange = showSelection;
reload.onclick = () => {
    nextFullUpdate = 0;
    update();
};
byId('zoom-in').onclick = () => graph.zoomBy(1.4);
byId('zoom-out').onclick = () => graph.zoomBy(1 / 1.4);
byId('fit').onclick = () => graph.fit();
addEventListener('hashchange', () => {
    showSelection();
    byId('views').querySelector('[aria-current]')?.scrollIntoView({block: 'nearest'});
});
addEventListener('resize', debounced(() => {
    graph.fit();
    detail.repaint();
}));
matchMedia('(prefers-color-scheme: dark)').onchange = () => {
    paintIcons();
    graph.repaint();
    detail.repaint();
};
document.addEventListener('visibilitychange', tick);
setInterval(tick, 5000);

paintIcons();
update();
