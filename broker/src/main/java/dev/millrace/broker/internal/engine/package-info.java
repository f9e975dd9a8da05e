/**
 * The engine, which joins the broker's parts under one lock, and its dispatcher and timer thread.
 */
@NullMarked
package dev.millrace.broker.internal.engine;

import org.jspecify.annotations.NullMarked;
