/**
 * Automatic views. {@code Policy} decides from a {@code Situation} what to do, and {@code ViewKeeper} does it in the owner's name.
 */
package io.trino.server.mv.automatic;
