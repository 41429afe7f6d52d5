/**
 * Estimates what each match saves, and applies the best until none is left. It keeps a verdict on each candidate view.
 */
package io.trino.server.mv.choice;
