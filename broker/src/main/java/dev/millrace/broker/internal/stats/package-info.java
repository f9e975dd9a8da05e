/** The counts, timings and bounded logs that the server's reports are made from. */
@NullMarked
package dev.millrace.broker.internal.stats;

import org.jspecify.annotations.NullMarked;
