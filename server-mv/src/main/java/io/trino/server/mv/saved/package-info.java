/**
 * What the extension keeps on the coordinator's disk across restarts.
 */
package io.trino.server.mv.saved;
