/** The clock and ordered timers. */
@NullMarked
package dev.millrace.broker.time;

import org.jspecify.annotations.NullMarked;
