/**
 * A REFRESH statement. {@code plan} decides what to do, {@code write} stores the program's rows, {@code commit} publishes them,
 * and {@code run} follows the statement through those steps. The class here stays, because its package is part of a JMX name.
 */
package io.trino.plugin.icebergmv.refresh;
