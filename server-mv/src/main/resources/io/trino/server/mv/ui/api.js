// @ts-check
// The server's reports, which are rows of the system tables. A NULL is absent, and a column mask can make any value NULL.
// Times and intervals are in milliseconds.

/** @typedef {{catalog: string, schema: string, name: string}} Name */
/** @typedef {{catalog_name: string, schema_name: string, view_name: string}} OfView */

/**
 * @typedef {{schema_name: string, view_name: string} & Partial<{
 *     origin: string, freshness: string, reason: string, staleness: number, data_time: number, consistent: boolean,
 *     root_cause_view: string, root_cause: string, missing_source: string, error: string,
 *     last_refresh_time: number, next_refresh_time: number, refresh_policy: string, target_lag: number, refresh_suspended: boolean,
 *     owner: string, row_count: number, size_bytes: number}>} Freshness
 * @typedef {{source_catalog: string, source_schema: string, source_name: string, source_type: string}} Source
 * @typedef {Source & {reader_schema: string, reader_name: string}} Lineage
 * @typedef {Source & Partial<{changed: boolean, pending_added_rows: number, pending_deleted_rows: number}>} SourceState
 * @typedef {Partial<{
 *     query_id: string, trigger: string, state: string, technique: string, reason_code: string, reason: string, start_time: number,
 *     elapsed_time: number, cpu_time: number, rows_read: number, bytes_read: number, rows_inserted: number, rows_deleted: number}>} Refresh
 * @typedef {Partial<{code: string, message: string, fix: string}>} Insight
 * @typedef {OfView & Partial<{
 *     considered_count: number, used_count: number, cpu_saved: number, time_saved: number,
 *     counted_since: number, costs_more_than_it_saves: boolean}>} Usage
 * @typedef {OfView & Partial<{
 *     query_id: string, outcome: string, reason_code: string, reason: string, user: string, created: number, view_count: number}>} Rewrite
 * @typedef {OfView & Partial<{
 *     rank: number, create_statement: string, query_count: number, cpu_saved: number,
 *     estimated_rows: number, estimated_bytes: number, estimated_refresh_cpu: number}>} Recommendation
 * @typedef {OfView & Partial<{time: number, action: string, reason: string, size_bytes: number}>} Action
 */

/**
 * @typedef {{
 *     freshness: Freshness, lineage: Lineage, history: Refresh, insights: Insight, sources: SourceState, usage: Usage,
 *     rewrites: Rewrite, 'view-rewrites': Rewrite, recommendations: Recommendation, actions: Action}} Reports
 */

/**
 * A report that failed has no rows.
 * @template Row
 * @typedef {{rows: Row[], error?: string}} Result
 */

const ROOT = 'api/materialized-views';

export const LOGGED_OUT = 'Your login has expired.';

let clockOffset = 0;

/** The time on the coordinator, whose clock may differ from the browser's. */
export function now() {
    return Date.now() + clockOffset;
}

/** @returns {Promise<{user?: string, catalogs?: string[], error?: string}>} */
export function fetchViewer() {
    return get(ROOT);
}

/**
 * @template {keyof Reports} Report
 * @param {Report} report
 * @param {Record<string, string>} parameters
 * @returns {Promise<Result<Reports[Report]>>}
 */
export async function fetchReport(report, parameters = {}) {
    const body = await get(`${ROOT}/${report}?${new URLSearchParams(parameters)}`);
    if (body.now) {
        clockOffset = body.now - Date.now();
    }
    return {rows: body.rows ?? [], error: body.error};
}

/** @param {string} url */
async function get(url) {
    try {
        const response = await fetch(url);
        if (response.status === 401) {
            return {error: LOGGED_OUT};
        }
        if (!response.headers.get('Content-Type')?.startsWith('application/json')) {
            return {error: `The coordinator answered with status ${response.status}.`};
        }
        const body = await response.json();
        return response.ok ? body : {error: body.message ?? `The coordinator answered with status ${response.status}.`};
    }
    catch {
        return {error: 'The coordinator cannot be reached.'};
    }
}
