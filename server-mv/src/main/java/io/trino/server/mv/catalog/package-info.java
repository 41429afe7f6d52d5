/**
 * The extension's side of the protocol with the connector. It asks for candidate views, their rows and column bounds,
 * and plans each version of a view's query once.
 */
package io.trino.server.mv.catalog;
