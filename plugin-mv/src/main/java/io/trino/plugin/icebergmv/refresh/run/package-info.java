/**
 * Follows one REFRESH statement from the analyzer's first call to its line in the history,
 * and presents the view to the engine as the table that the program is inserted into.
 */
package io.trino.plugin.icebergmv.refresh.run;
