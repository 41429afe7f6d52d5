/**
 * One rule for each operator, which says in the plainest right way how its output changes when its inputs do.
 * Start at {@link io.trino.plugin.icebergmv.incremental.rule.Rule}. A derivation applies the rules to a query for one refresh,
 * and lets passes replace what they derive. No class here depends on a particular pass.
 */
package io.trino.plugin.icebergmv.incremental.rule;
