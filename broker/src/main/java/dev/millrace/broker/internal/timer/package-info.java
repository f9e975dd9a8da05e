/** Deadlines, and the time in which the broker did not run. */
@NullMarked
package dev.millrace.broker.internal.timer;

import org.jspecify.annotations.NullMarked;
